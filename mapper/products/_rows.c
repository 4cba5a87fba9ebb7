/* `_flatten` and `_first_values` of rows.py, compiled. They are optional, and give the same values.
 *
 * It only reads the nodes that lxml has parsed, through lxml's public C API. What is markup, and
 * how a list's entry is named, it asks the functions of rows.py.
 */
#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <string.h>

#include <libxml/tree.h>

#include "lxml.etree.h"

#define GOOGLE_NAMESPACE "http://base.google.com/"
#define NAME_SLOTS 1021

typedef struct {
    PyObject *is_markup_tag, *as_markup, *predicate;
    PyObject *lists, *values;
    struct LxmlDocument *document;
} Row;

static PyTypeObject *element_type;
static struct LxmlElement *(*lxml_element)(struct LxmlDocument *, xmlNode *);
static PyObject *(*lxml_attribute)(xmlNode *, xmlAttr *);
static PyObject *strip_name, *empty;
static PyObject *names[NAME_SLOTS]; /* The latest local names, so that each is hashed once. */

static int equal(const void *a, const void *b) { return a == b || (a && b && !strcmp(a, b)); }

static int is_text(const xmlNode *node) {
    return node->type == XML_TEXT_NODE || node->type == XML_CDATA_SECTION_NODE;
}

static const char *namespace_of(const xmlNode *node) {
    return node->ns ? (const char *)node->ns->href : NULL;
}

/* libxml2 keeps a prefix in the name if it is undeclared. */
static PyObject *local_name(const xmlChar *name) {
    const char *colon = strrchr((const char *)name, ':');
    const char *local = colon ? colon + 1 : (const char *)name;
    PyObject **slot = &names[(size_t)name % NAME_SLOTS];
    const char *cached = *slot ? PyUnicode_AsUTF8(*slot) : NULL;
    if (*slot && !cached) return NULL;
    if (!equal(cached, local)) Py_XSETREF(*slot, PyUnicode_FromString(local));
    return Py_XNewRef(*slot);
}

/* Calls a function of rows.py with a node, and with `value` unless that is NULL. */
static PyObject *ask(Row *row, PyObject *function, xmlNode *node, PyObject *value) {
    PyObject *element = (PyObject *)lxml_element(row->document, node);
    if (element) Py_SETREF(element, PyObject_CallFunctionObjArgs(function, element, value, NULL));
    return element;
}

static int has_space_at_an_end(PyObject *text) {
    Py_ssize_t length = PyUnicode_GET_LENGTH(text);
    return length && (Py_UNICODE_ISSPACE(PyUnicode_READ_CHAR(text, 0)) ||
                      Py_UNICODE_ISSPACE(PyUnicode_READ_CHAR(text, length - 1)));
}

/* Adds a text under a path unless it is blank. Takes over `text`, or the failure to make it. */
static int add_value(Row *row, PyObject *path, PyObject *text, int goes_first) {
    if (text && has_space_at_an_end(text))
        Py_SETREF(text, PyObject_CallMethodNoArgs(text, strip_name));
    if (!text) return -1;
    int status = 0;
    if (PyUnicode_GET_LENGTH(text)) {
        PyObject *texts = PyDict_GetItemWithError(row->values, path);
        if (texts) {
            status = goes_first ? PyList_Insert(texts, 0, text) : PyList_Append(texts, text);
        } else if (!PyErr_Occurred() && (texts = PyList_New(1))) {
            PyList_SET_ITEM(texts, 0, Py_NewRef(text));
            status = PyDict_SetItem(row->values, path, texts);
            Py_DECREF(texts);
        } else {
            status = -1;
        }
    }
    Py_DECREF(text);
    return status;
}

static int add_attribute(Row *row, xmlNode *node, xmlAttr *attribute, PyObject *parent_path) {
    PyObject *path = local_name(attribute->name);
    if (path) Py_SETREF(path, PyUnicode_FromFormat("%U@%U", parent_path, path));
    int status = path ? add_value(row, path, lxml_attribute(node, attribute), 0) : -1;
    Py_XDECREF(path);
    return status;
}

/* The text before, between and after an element's children. */
static PyObject *own_text(xmlNode *node) {
    xmlNode *child = node->children;
    if (child && !child->next && is_text(child) && child->content)
        return PyUnicode_FromString((const char *)child->content);
    PyObject *texts = PyList_New(0);
    for (; child && texts; child = child->next) {
        if (!is_text(child) || !child->content) continue;
        PyObject *text = PyUnicode_FromString((const char *)child->content);
        if (!text || PyList_Append(texts, text) < 0) Py_CLEAR(texts);
        Py_XDECREF(text);
    }
    if (texts) Py_SETREF(texts, PyUnicode_Join(empty, texts));
    return texts;
}

/* An element's content as HTML, or None if its children are not markup. */
static PyObject *markup_of(Row *row, xmlNode *node) {
    for (xmlNode *child = node->children; child; child = child->next) {
        if (child->type != XML_ELEMENT_NODE) continue;
        PyObject *answer = local_name(child->name);
        if (answer) Py_SETREF(answer, PyObject_CallOneArg(row->is_markup_tag, answer));
        if (!answer) return NULL;
        int may_be_markup = answer == Py_True;
        Py_DECREF(answer);
        if (may_be_markup) return ask(row, row->as_markup, node, NULL);
    }
    Py_RETURN_NONE;
}

static int has_elements(const xmlNode *node) {
    for (node = node->children; node; node = node->next)
        if (node->type == XML_ELEMENT_NODE) return 1;
    return 0;
}

static int is_first_google_tag(const xmlNode *node) {
    const char *uri = namespace_of(node);
    if (!uri || strncmp(uri, GOOGLE_NAMESPACE, strlen(GOOGLE_NAMESPACE))) return 0;
    for (const xmlNode *other = node->prev; other; other = other->prev)
        if (other->type == XML_ELEMENT_NODE && equal(other->name, node->name) &&
            equal(namespace_of(other), uri))
            return 0;
    return 1;
}

static int add_contents(Row *row, xmlNode *node, PyObject *path, PyObject *plain, PyObject *skip);

/* Adds what is within a child, whose paths do not end in a slash yet. */
static int descend(Row *row, xmlNode *node, PyObject *path, PyObject *plain) {
    if (Py_EnterRecursiveCall(" while flattening a record")) return -1;
    path = PyUnicode_FromFormat("%U/", path);
    plain = path ? PyUnicode_FromFormat("%U/", plain) : NULL;
    int status = plain ? add_contents(row, node, path, plain, Py_None) : -1;
    Py_XDECREF(path);
    Py_XDECREF(plain);
    Py_LeaveRecursiveCall();
    return status;
}

static int add_element(Row *row, xmlNode *node, PyObject *path, PyObject *plain) {
    PyObject *text = markup_of(row, node);
    if (text == Py_None) {
        int has_contents = node->properties || has_elements(node);
        int failed = has_contents && descend(row, node, path, plain) < 0;
        Py_SETREF(text, failed ? NULL : own_text(node));
    }
    int is_repeat = text && PyDict_GetItemWithError(row->values, path);
    return add_value(row, path, text, is_repeat && is_first_google_tag(node));
}

static int add_child(Row *row, xmlNode *node, PyObject *name, PyObject *path, PyObject *plain) {
    plain = PyUnicode_Concat(plain, name);
    path = plain ? PyUnicode_Concat(path, name) : NULL;
    PyObject *selector = path ? PyDict_GetItemWithError(row->lists, plain) : NULL;
    if (selector && PyObject_IsTrue(selector) > 0)
        PyUnicode_AppendAndDel(&path, ask(row, row->predicate, node, selector));
    int status = path ? add_element(row, node, path, plain) : -1;
    Py_XDECREF(path);
    Py_XDECREF(plain);
    return status;
}

static int add_contents(Row *row, xmlNode *node, PyObject *path, PyObject *plain, PyObject *skip) {
    for (xmlAttr *attribute = node->properties; attribute; attribute = attribute->next)
        if (add_attribute(row, node, attribute, path) < 0) return -1;
    for (xmlNode *child = node->children; child; child = child->next) {
        if (child->type != XML_ELEMENT_NODE) continue;
        PyObject *name = local_name(child->name);
        if (!name) return -1;
        int is_skipped = PyUnicode_Check(skip) && !PyUnicode_Compare(name, skip);
        int status = is_skipped ? 0 : add_child(row, child, name, path, plain);
        Py_DECREF(name);
        if (status < 0) return -1;
    }
    return 0;
}

static PyObject *flatten(PyObject *Py_UNUSED(module), PyObject *arguments) {
    Row row;
    struct LxmlElement *element;
    PyObject *path, *plain, *skip = Py_None;
    if (!PyArg_ParseTuple(arguments, "OOOO!UUO!O!|O", &row.is_markup_tag, &row.as_markup,
                          &row.predicate, element_type, &element, &path, &plain, &PyDict_Type,
                          &row.lists, &PyDict_Type, &row.values, &skip))
        return NULL;
    xmlNode *node = element->_c_node;
    if (!node) return PyErr_Format(PyExc_TypeError, "the element has no node");
    row.document = element->_doc;
    if (node->type == XML_ELEMENT_NODE && add_contents(&row, node, path, plain, skip) < 0)
        return NULL;
    Py_RETURN_NONE;
}

/* Stores a text's value under `name`, or lists it as unusable. Returns 1 if it was stored. */
static int take_value(PyObject *name, PyObject *text, PyObject *convert, PyObject *found,
                      PyObject *unusable) {
    PyObject *value = PyObject_CallOneArg(convert, text);
    int status = !value ? -1 : value == Py_False ? 1 : PyObject_IsTrue(value);
    if (status > 0 && PyDict_SetItem(found, name, value) < 0) status = -1;
    if (status == 0) {
        Py_SETREF(value, PyTuple_Pack(2, name, text));
        status = value ? PyList_Append(unusable, value) : -1;
    }
    Py_XDECREF(value);
    return status;
}

static int apply_rule(PyObject *rule, PyObject *placeholders, PyObject *values, PyObject *scope,
                      PyObject *found, PyObject *unusable) {
    if (!PyTuple_Check(rule) || PyTuple_GET_SIZE(rule) != 4) {
        PyErr_SetString(PyExc_TypeError, "a rule must be a tuple of four");
        return -1;
    }
    PyObject *name = PyTuple_GET_ITEM(rule, 0), *path = PyTuple_GET_ITEM(rule, 1);
    PyObject *reader = PyTuple_GET_ITEM(rule, 2), *convert = PyTuple_GET_ITEM(rule, 3);
    int status = PyDict_Contains(found, name);
    if (status) return status;
    PyObject *texts = path == Py_None ? PyObject_CallOneArg(reader, scope)
                                      : Py_XNewRef(PyDict_GetItemWithError(values, path));
    if (texts) Py_SETREF(texts, PySequence_Fast(texts, "a rule must give a sequence of texts"));
    if (!texts) return PyErr_Occurred() ? -1 : 0;
    for (Py_ssize_t at = 0; !status && at < PySequence_Fast_GET_SIZE(texts); at++) {
        PyObject *text = Py_NewRef(PySequence_Fast_GET_ITEM(texts, at));
        int is_placeholder = PySet_Contains(placeholders, text);
        if (is_placeholder < 0) status = -1;
        if (is_placeholder == 0) status = take_value(name, text, convert, found, unusable);
        Py_DECREF(text);
    }
    Py_DECREF(texts);
    return status;
}

static PyObject *first_values(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *placeholders, *rules, *values, *scope, *unusable;
    if (!PyArg_ParseTuple(arguments, "OO!O!OO!", &placeholders, &PyTuple_Type, &rules, &PyDict_Type,
                          &values, &scope, &PyList_Type, &unusable))
        return NULL;
    PyObject *found = PyDict_New();
    for (Py_ssize_t at = 0; found && at < PyTuple_GET_SIZE(rules); at++) {
        PyObject *rule = PyTuple_GET_ITEM(rules, at);
        if (apply_rule(rule, placeholders, values, scope, found, unusable) < 0) Py_CLEAR(found);
    }
    return found;
}

static PyMethodDef methods[] = {
    {"first_values", first_values, METH_VARARGS, "Each field's first usable value in a row."},
    {"flatten", flatten, METH_VARARGS, "Add an element's contents to a row's values."},
    {NULL, NULL, 0, NULL},
};

static struct PyModuleDef definition = {
    .m_base = PyModuleDef_HEAD_INIT, .m_name = "_rows", .m_size = -1, .m_methods = methods};

/* One function of lxml's API, or NULL if the installed lxml has none with that signature. */
static void *lxml_function(PyObject *api, const char *name, const char *signature) {
    PyObject *capsule = PyDict_GetItemString(api, name);
    return PyCapsule_IsValid(capsule, signature) ? PyCapsule_GetPointer(capsule, signature) : NULL;
}

PyMODINIT_FUNC PyInit__rows(void) {
    PyObject *etree = PyImport_ImportModule("lxml.etree");
    if (!etree) return NULL;
    PyObject *api = PyDict_GetItemString(PyModule_GetDict(etree), "__pyx_capi__");
    element_type = (PyTypeObject *)PyDict_GetItemString(PyModule_GetDict(etree), "_Element");
    Py_DECREF(etree);
    if (api && element_type && element_type->tp_basicsize == sizeof(struct LxmlElement)) {
        lxml_element = lxml_function(api, "elementFactory",
                                     "struct LxmlElement *(struct LxmlDocument *, xmlNode *)");
        lxml_attribute = lxml_function(api, "attributeValue", "PyObject *(xmlNode *, xmlAttr *)");
    }
    if (!lxml_element || !lxml_attribute)
        return PyErr_Format(PyExc_ImportError, "it was built for another version of lxml");
    if (!(strip_name = PyUnicode_InternFromString("strip")) || !(empty = PyUnicode_New(0, 0)))
        return NULL;

    PyObject *module = PyModule_Create(&definition);
    PyObject *crc = module ? PyLong_FromUnsignedLong(SOURCE_CRC) : NULL;
    if (module && PyModule_AddObjectRef(module, "SOURCE_CRC", crc) < 0) Py_CLEAR(module);
    Py_XDECREF(crc);
    return module;
}
