/* The hot loop of walker.py, compiled. It is optional, and gives the same tree.
 *
 * It only reads the nodes that lxml has parsed, through lxml's public C API, and it leaves
 * whatever is rare to the methods of the Python walker.
 */
#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <string.h>

#include <libxml/tree.h>

#include "lxml.etree.h"

#define XSI "http://www.w3.org/2001/XMLSchema-instance"
#define BLANK " \t\r\n"
#define NAME_SLOTS 1024

typedef struct {
    const xmlChar *local;
    const xmlNs *ns;
    PyObject *name;
} CachedName;

typedef struct {
    PyObject *walker;
    PyObject *seen;
    struct LxmlDocument *document;
    CachedName names[NAME_SLOTS]; /* For one call, during which no node is freed. */
} Walk;

static PyTypeObject *element_type;
static struct LxmlElement *(*lxml_element)(struct LxmlDocument *, xmlNode *);
static PyObject *(*lxml_text)(xmlNode *);
static PyObject *(*lxml_attribute)(xmlNode *, xmlAttr *);

static int equal(const void *a, const void *b) { return a == b || (a && b && !strcmp(a, b)); }

static int same_namespace(const xmlNs *a, const xmlNs *b) {
    return a == b || (a && b && equal(a->prefix, b->prefix) && equal(a->href, b->href));
}

static int is_text(const xmlNode *node) {
    return node->type == XML_TEXT_NODE || node->type == XML_CDATA_SECTION_NODE;
}

static int has_tail(const xmlNode *node) {
    for (node = node->next; node && is_text(node); node = node->next) {
        const char *text = (const char *)node->content;
        if (text && text[strspn(text, BLANK)]) return 1;
    }
    return 0;
}

/* Appends a new reference, or passes on the failure to make it. */
static int append(PyObject *list, PyObject *item) {
    int status = item ? PyList_Append(list, item) : -1;
    Py_XDECREF(item);
    return status;
}

/* Calls a method of the Python walker with a node, and with `value` unless that is NULL. */
static PyObject *ask(Walk *walk, const char *method, xmlNode *node, PyObject *value) {
    PyObject *element = (PyObject *)lxml_element(walk->document, node);
    if (!element) return NULL;
    PyObject *answer = PyObject_CallMethod(walk->walker, method, value ? "OO" : "O", element, value);
    Py_DECREF(element);
    return answer;
}

/* A name as `NameResolver.name` takes it. The leading space says that the prefix is in it. */
static PyObject *name_of(Walk *walk, const xmlChar *local, const xmlNs *ns) {
    size_t hash = (size_t)local + (ns && ns->prefix ? 37 * ns->prefix[0] : 0);
    CachedName *slot = &walk->names[hash % NAME_SLOTS];
    if (slot->local != local || !same_namespace(slot->ns, ns)) {
        PyObject *name;
        if (!ns || !ns->href) name = PyUnicode_FromString((const char *)local);
        else if (!ns->prefix) name = PyUnicode_FromFormat(" {%s}%s", ns->href, local);
        else name = PyUnicode_FromFormat(" {%s}%s:%s", ns->href, ns->prefix, local);
        if (!name) return NULL;
        Py_XDECREF(slot->name);
        *slot = (CachedName){local, ns, name};
    }
    return Py_NewRef(slot->name);
}

/* `(parent, tag, children, *attribute names)`, with declarations among the attributes. */
static PyObject *key_of(Walk *walk, xmlNode *node, PyObject *parent, PyObject *tag,
                        PyObject *children) {
    Py_ssize_t size = 3;
    for (xmlAttr *attribute = node->properties; attribute; attribute = attribute->next) size++;
    for (xmlNs *ns = node->nsDef; ns; ns = ns->next) size++;
    PyObject *key = PyTuple_New(size);
    if (!key) return NULL;
    PyTuple_SET_ITEM(key, 0, Py_NewRef(parent));
    PyTuple_SET_ITEM(key, 1, Py_NewRef(tag));
    PyTuple_SET_ITEM(key, 2, Py_NewRef(children));

    xmlAttr *attribute = node->properties;
    xmlNs *ns = node->nsDef;
    for (Py_ssize_t at = 3; at < size; at++) {
        PyObject *name;
        if (attribute) {
            name = name_of(walk, attribute->name, attribute->ns);
            attribute = attribute->next;
        } else {
            name = ns->prefix ? PyUnicode_FromFormat(" xmlns:%s", ns->prefix)
                              : PyUnicode_FromString(" xmlns");
            ns = ns->next;
        }
        if (!name) {
            Py_DECREF(key);
            return NULL;
        }
        PyTuple_SET_ITEM(key, at, name);
    }
    return key;
}

static PyObject *value_of(Walk *walk, xmlNode *node, xmlAttr *attribute) {
    xmlNode *text = attribute->children;
    int is_plain = text && !text->next && is_text(text) && text->content;
    PyObject *value = is_plain ? PyUnicode_FromString((const char *)text->content)
                               : lxml_attribute(node, attribute);
    if (value && attribute->ns && equal(attribute->name, "type") && equal(attribute->ns->href, XSI))
        Py_SETREF(value, ask(walk, "type_name", node, value));
    return value;
}

static int add_values(Walk *walk, xmlNode *node, PyObject *cells) {
    for (xmlAttr *attribute = node->properties; attribute; attribute = attribute->next)
        if (append(cells, value_of(walk, node, attribute)) < 0) return -1;
    for (xmlNs *ns = node->nsDef; ns; ns = ns->next)
        if (append(cells, PyUnicode_FromString(ns->href ? (const char *)ns->href : "")) < 0)
            return -1;
    return 0;
}

static PyObject *text_of(Walk *walk, xmlNode *node) {
    int has_comments = 0;
    for (xmlNode *child = node->children; child; child = child->next) {
        if (child->type == XML_ELEMENT_NODE) return lxml_text(node);
        has_comments |= !is_text(child);
    }
    return has_comments ? ask(walk, "own_text", node, NULL) : lxml_text(node);
}

/* The `Shape` of a key: a tuple of the texts, and of the attribute values or None. */
static PyObject *shape_of(Walk *walk, PyObject *key) {
    PyObject *shape = PyDict_GetItemWithError(walk->seen, key);
    if (shape || PyErr_Occurred()) return Py_XNewRef(shape);
    return PyObject_CallMethod(walk->walker, "new_shape", "(O)", key);
}

static int visit(Walk *walk, xmlNode *node, PyObject *parent, int levels, PyObject *tags);

static PyObject *children_of(Walk *walk, xmlNode *node, PyObject *tag, int levels) {
    xmlNode *child = node->children;
    while (child && is_text(child)) child = child->next;
    if (!child) return PyTuple_New(0);
    PyObject *tags = PyList_New(0);
    for (; child && tags; child = child->next)
        if (!is_text(child) && visit(walk, child, tag, levels, tags) < 0) Py_CLEAR(tags);
    if (tags) Py_SETREF(tags, PyList_AsTuple(tags));
    return tags;
}

/* Files an element and all that is in it under their shapes. Returns its tag. */
static PyObject *file_element(Walk *walk, xmlNode *node, PyObject *parent, int levels) {
    if (levels <= 0) return ask(walk, "refuse_depth", node, NULL);
    PyObject *tag = name_of(walk, node->name, node->ns);
    PyObject *children = tag ? children_of(walk, node, tag, levels - 1) : NULL;
    PyObject *key = children ? key_of(walk, node, parent, tag, children) : NULL;
    PyObject *shape = key ? shape_of(walk, key) : NULL;
    PyObject *texts = shape ? PyTuple_GetItem(shape, 0) : NULL;
    PyObject *cells = texts ? PyTuple_GetItem(shape, 1) : NULL;
    if (!cells || append(texts, text_of(walk, node)) < 0 ||
        (cells != Py_None && add_values(walk, node, cells) < 0))
        Py_CLEAR(tag);
    Py_XDECREF(children);
    Py_XDECREF(key);
    Py_XDECREF(shape);
    return tag;
}

/* Adds a node's tag to `tags` if it is an element, and None if text follows it. */
static int visit(Walk *walk, xmlNode *node, PyObject *parent, int levels, PyObject *tags) {
    if (node->type == XML_ELEMENT_NODE && append(tags, file_element(walk, node, parent, levels)) < 0)
        return -1;
    return has_tail(node) ? PyList_Append(tags, Py_None) : 0;
}

static PyObject *walk_elements(PyObject *Py_UNUSED(module), PyObject *arguments) {
    Walk walk = {0};
    PyObject *elements, *parent;
    int levels;
    if (!PyArg_ParseTuple(arguments, "OO!O!Ui", &walk.walker, &PyDict_Type, &walk.seen,
                          &PyList_Type, &elements, &parent, &levels))
        return NULL;
    PyObject *tags = PyList_New(0);
    for (Py_ssize_t at = 0; tags && at < PyList_GET_SIZE(elements); at++) {
        struct LxmlElement *element = (struct LxmlElement *)PyList_GET_ITEM(elements, at);
        if (!PyObject_TypeCheck((PyObject *)element, element_type) || !element->_c_node) {
            PyErr_SetString(PyExc_TypeError, "only lxml's elements can be walked");
            Py_CLEAR(tags);
            break;
        }
        walk.document = element->_doc;
        if (visit(&walk, element->_c_node, parent, levels, tags) < 0) Py_CLEAR(tags);
    }
    for (int slot = 0; slot < NAME_SLOTS; slot++) Py_XDECREF(walk.names[slot].name);
    return tags;
}

static PyMethodDef methods[] = {
    {"walk", walk_elements, METH_VARARGS, "Group complete elements by shape, and list their tags."},
    {NULL, NULL, 0, NULL},
};

static struct PyModuleDef definition = {
    .m_base = PyModuleDef_HEAD_INIT, .m_name = "_walk", .m_size = -1, .m_methods = methods};

/* One function of lxml's API, or NULL if the installed lxml has none with that signature. */
static void *lxml_function(PyObject *api, const char *name, const char *signature) {
    PyObject *capsule = PyDict_GetItemString(api, name);
    return PyCapsule_IsValid(capsule, signature) ? PyCapsule_GetPointer(capsule, signature) : NULL;
}

PyMODINIT_FUNC PyInit__walk(void) {
    PyObject *etree = PyImport_ImportModule("lxml.etree");
    if (!etree) return NULL;
    PyObject *api = PyDict_GetItemString(PyModule_GetDict(etree), "__pyx_capi__");
    element_type = (PyTypeObject *)PyDict_GetItemString(PyModule_GetDict(etree), "_Element");
    Py_DECREF(etree);
    if (api && element_type && element_type->tp_basicsize == sizeof(struct LxmlElement)) {
        lxml_element = lxml_function(api, "elementFactory",
                                     "struct LxmlElement *(struct LxmlDocument *, xmlNode *)");
        lxml_text = lxml_function(api, "textOf", "PyObject *(xmlNode *)");
        lxml_attribute = lxml_function(api, "attributeValue", "PyObject *(xmlNode *, xmlAttr *)");
    }
    if (!lxml_element || !lxml_text || !lxml_attribute)
        return PyErr_Format(PyExc_ImportError, "it was built for another version of lxml");

    PyObject *module = PyModule_Create(&definition);
    PyObject *crc = module ? PyLong_FromUnsignedLong(SOURCE_CRC) : NULL;
    if (module && PyModule_AddObjectRef(module, "SOURCE_CRC", crc) < 0) Py_CLEAR(module);
    Py_XDECREF(crc);
    return module;
}
