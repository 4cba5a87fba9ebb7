/* `_add_element` of xml_rows.py, compiled. It is optional, and fills the same columns.
 *
 * It only reads the nodes that lxml has parsed, through lxml's public C API, and it leaves
 * whatever is new or rare to the methods of the Python collector.
 */
#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <string.h>

#include <libxml/tree.h>

#include "lxml.etree.h"

#define NAME_SLOTS 509

typedef struct {
    const xmlChar *local, *prefix;
    PyObject *name;
} CachedName;

typedef struct {
    PyObject *collector;
    struct LxmlDocument *document;
    long long document_index, row_count;
    CachedName names[NAME_SLOTS]; /* For one call, during which no node is freed. */
} Walk;

typedef struct {
    long long table, number, nested;
    Py_ssize_t at; /* Its place in its table's lists, or negative if it has been spooled. */
} Row;

/* An element whose children are being added, with the fields of its `PathNode`. */
typedef struct {
    PyObject *node, *children, *repeated, *seen;
    long long index;
    Row *row;
} Outer;

#define FIELDS(X) \
    X(children) X(columns) X(index) X(links) X(nested) X(number) X(repeated) X(route) \
    X(row_count) X(rows) X(spooled) X(table)
#define DECLARE(name) static PyObject *field_##name;
FIELDS(DECLARE)

static PyTypeObject *element_type;
static struct LxmlElement *(*lxml_element)(struct LxmlDocument *, xmlNode *);
static PyObject *no_text, *empty_mark;

static int equal(const void *a, const void *b) { return a == b || (a && b && !strcmp(a, b)); }

static int is_text(const xmlNode *node) {
    return node->type == XML_TEXT_NODE || node->type == XML_CDATA_SECTION_NODE;
}

static int is_blank(xmlChar c) { return c == ' ' || c == '\n' || c == '\t' || c == '\r'; }

static const xmlChar *skip_blanks(const xmlChar *text) {
    if (!text) return (const xmlChar *)"";
    while (is_blank(*text)) text++;
    return text;
}

/* A text without the blanks around it, or the mark for an empty cell. */
static PyObject *stripped(const xmlChar *text) {
    text = skip_blanks(text);
    size_t size = strlen((const char *)text);
    while (size && is_blank(text[size - 1])) size--;
    return size ? PyUnicode_DecodeUTF8((const char *)text, size, NULL) : Py_NewRef(empty_mark);
}

/* Drops the result of a call, and gives its status. */
static int status_of(PyObject *result) {
    int status = result ? 0 : -1;
    Py_XDECREF(result);
    return status;
}

static PyObject *get_field(PyObject *object, PyObject *field, PyTypeObject *type) {
    PyObject *value = PyObject_GetAttr(object, field);
    if (value && !Py_IS_TYPE(value, type))
        Py_SETREF(value, PyErr_Format(PyExc_TypeError, "%U must be a %s", field, type->tp_name));
    return value;
}

static int get_count(PyObject *object, PyObject *field, long long *count) {
    PyObject *value = PyObject_GetAttr(object, field);
    *count = value ? PyLong_AsLongLong(value) : -1;
    Py_XDECREF(value);
    return *count == -1 && PyErr_Occurred() ? -1 : 0;
}

static int set_count(PyObject *object, PyObject *field, long long count) {
    PyObject *value = PyLong_FromLongLong(count);
    int status = value ? PyObject_SetAttr(object, field, value) : -1;
    Py_XDECREF(value);
    return status;
}

static PyObject *proxy(Walk *walk, xmlNode *element) {
    return (PyObject *)lxml_element(walk->document, element);
}

/* A name with its prefix. */
static PyObject *name_of(Walk *walk, const xmlChar *local, const xmlNs *ns) {
    const xmlChar *prefix = ns ? ns->prefix : NULL;
    CachedName *slot = &walk->names[((size_t)local + (prefix ? 37 * prefix[0] : 0)) % NAME_SLOTS];
    if (slot->local != local || !equal(slot->prefix, prefix)) {
        PyObject *name = prefix ? PyUnicode_FromFormat("%s:%s", prefix, local)
                                : PyUnicode_FromString((const char *)local);
        if (!name) return NULL;
        PyUnicode_InternInPlace(&name);
        Py_XDECREF(slot->name);
        *slot = (CachedName){local, prefix, name};
    }
    return Py_NewRef(slot->name);
}

static PyObject *attribute_name(Walk *walk, xmlNode *element, xmlAttr *attribute) {
    const xmlNs *own = attribute->ns;
    for (xmlNode *up = element; own && up && up->type == XML_ELEMENT_NODE; up = up->parent)
        for (const xmlNs *ns = up->nsDef; ns; ns = ns->next)
            if (ns->prefix && !equal(ns->prefix, own->prefix) && equal(ns->href, own->href))
                return PyObject_CallMethod(
                    walk->collector, "attribute_name", "NN", proxy(walk, element),
                    PyUnicode_FromFormat("{%s}%s", own->href, attribute->name));
    return name_of(walk, attribute->name, own);
}

/* Takes over `text`, or the failure to make it. */
static int set_cell(Walk *walk, PyObject *node, Row *row, PyObject *key, PyObject *text) {
    PyObject *columns = text ? get_field(node, field_columns, &PyDict_Type) : NULL;
    PyObject *texts = columns ? PyDict_GetItemWithError(columns, key) : NULL;
    int status = -1;
    if (texts && PyList_Check(texts) && row->at >= PyList_GET_SIZE(texts)) {
        do status = PyList_Append(texts, row->at == PyList_GET_SIZE(texts) ? text : no_text);
        while (!status && row->at >= PyList_GET_SIZE(texts));
    } else if (!PyErr_Occurred()) {
        status = status_of(
            PyObject_CallMethod(walk->collector, "set_cell", "OLOO", node, row->number, key, text));
    }
    Py_XDECREF(columns);
    Py_XDECREF(text);
    return status;
}

static PyObject *attribute_value(xmlAttr *attribute) {
    xmlNode *part = attribute->children;
    if (!part || !part->next) return stripped(part ? part->content : NULL);
    PyObject *joined = PyBytes_FromString("");
    for (; part && joined; part = part->next)
        if (part->content)
            PyBytes_ConcatAndDel(&joined, PyBytes_FromString((const char *)part->content));
    if (joined) Py_SETREF(joined, stripped((const xmlChar *)PyBytes_AS_STRING(joined)));
    return joined;
}

static int add_attributes(Walk *walk, xmlNode *element, PyObject *node, Row *row) {
    for (xmlAttr *attribute = element->properties; attribute; attribute = attribute->next) {
        PyObject *name = attribute_name(walk, element, attribute);
        int status = name ? set_cell(walk, node, row, name, attribute_value(attribute)) : -1;
        Py_XDECREF(name);
        if (status < 0) return -1;
    }
    return 0;
}

/* Fills in `row` for the row with a number in a node's table. With 0, it adds a row. */
static int find_row(PyObject *node, long long number, Row *row, const long long link[6]) {
    PyObject *table = PyObject_GetAttr(node, field_table), *links = NULL;
    long long spooled = 0;
    int failed = !table || get_count(table, field_index, &row->table) ||
                 get_count(table, field_spooled, &spooled);
    if (!failed && !number) {
        Py_ssize_t size = 6 * sizeof(long long);
        failed = get_count(table, field_rows, &number) || set_count(table, field_rows, ++number) ||
                 !(links = get_field(table, field_links, &PyByteArray_Type)) ||
                 PyByteArray_Resize(links, PyByteArray_GET_SIZE(links) + size);
        if (!failed)
            memcpy(PyByteArray_AS_STRING(links) + PyByteArray_GET_SIZE(links) - size, link, size);
    }
    row->number = number;
    row->at = number - spooled - 1;
    Py_XDECREF(table);
    Py_XDECREF(links);
    return -failed;
}

/* Takes a node's fields. `close_outer` must follow, even after a failure. */
static int open_outer(Outer *outer, PyObject *node, Row *row) {
    *outer = (Outer){.node = node, .row = row};
    return -(get_count(node, field_index, &outer->index) ||
             !(outer->children = get_field(node, field_children, &PyDict_Type)) ||
             !(outer->repeated = get_field(node, field_repeated, &PySet_Type)));
}

static void close_outer(Outer *outer) {
    Py_XDECREF(outer->children);
    Py_XDECREF(outer->repeated);
    Py_XDECREF(outer->seen);
}

static int check_repeat(Walk *walk, Outer *outer, PyObject *name) {
    int is_known = PySet_Contains(outer->repeated, name);
    if (is_known) return is_known;
    if (!outer->seen && !(outer->seen = PySet_New(NULL))) return -1;
    Py_ssize_t before = PySet_GET_SIZE(outer->seen);
    if (PySet_Add(outer->seen, name) < 0) return -1;
    if (PySet_GET_SIZE(outer->seen) > before) return 0;
    return status_of(PyObject_CallMethod(walk->collector, "add_repeat", "OO", outer->node, name));
}

static PyObject *child_node(Walk *walk, Outer *outer, xmlNode *element) {
    PyObject *name = name_of(walk, element->name, element->ns), *node = NULL;
    if (name && check_repeat(walk, outer, name) >= 0) {
        node = Py_XNewRef(PyDict_GetItemWithError(outer->children, name));
        if (!node && !PyErr_Occurred())
            node = PyObject_CallMethod(walk->collector, "new_child", "OO", outer->node, name);
    }
    Py_XDECREF(name);
    return node;
}

static int add_element(Walk *walk, xmlNode *element, Outer *outer, int levels);

static int add_content(Walk *walk, xmlNode *element, PyObject *node, Row *row, int is_inlined,
                       int levels) {
    xmlNode *child = element->children;
    if (!child || (!child->next && is_text(child))) {
        const xmlChar *text = skip_blanks(child ? child->content : NULL);
        int has_cell = *text || (is_inlined && !element->properties);
        return has_cell ? set_cell(walk, node, row, no_text, stripped(text)) : 0;
    }
    Outer outer;
    int status = open_outer(&outer, node, row), has_elements = 0, is_mixed = 0;
    for (; child && !status; child = child->next) {
        if (child->type == XML_ELEMENT_NODE) {
            has_elements = 1;
            status = add_element(walk, child, &outer, levels - 1);
        } else if (!is_text(child) || *skip_blanks(child->content)) {
            is_mixed = 1;
        }
    }
    close_outer(&outer);
    if (status || (has_elements && !is_mixed)) return status;
    return status_of(PyObject_CallMethod(walk->collector, "add_mixed_text", "NOL",
                                         proxy(walk, element), node, row->number));
}

static int add_element(Walk *walk, xmlNode *element, Outer *outer, int levels) {
    if (levels <= 0)
        return status_of(
            PyObject_CallMethod(walk->collector, "refuse_depth", "N", proxy(walk, element)));
    PyObject *node = child_node(walk, outer, element);
    PyObject *route = node ? get_field(node, field_route, &PyUnicode_Type) : NULL;
    int failed = !route, is_inlined = route && PyUnicode_GET_LENGTH(route);
    Row own = {0}, *row = outer->row;
    if (!failed && !is_inlined) {
        long long link[6] = {walk->row_count++, walk->document_index, row->table,
                             row->number,       ++row->nested,        outer->index};
        failed = find_row(node, 0, row = &own, link);
    }
    failed = failed || add_attributes(walk, element, node, row) ||
             add_content(walk, element, node, row, is_inlined, levels);
    Py_XDECREF(route);
    Py_XDECREF(node);
    return -failed;
}

static int has_tail(const xmlNode *node) {
    for (node = node->next; node && is_text(node); node = node->next)
        if (*skip_blanks(node->content)) return 1;
    return 0;
}

static PyObject *collect(PyObject *Py_UNUSED(module), PyObject *arguments) {
    Walk walk = {0};
    Outer outer;
    Row row;
    PyObject *elements, *node, *open_row, *seen;
    int levels, is_plain = 1;
    if (!PyArg_ParseTuple(arguments, "OO!OOO!iL", &walk.collector, &PyList_Type, &elements, &node,
                          &open_row, &PySet_Type, &seen, &levels, &walk.document_index))
        return NULL;
    int failed = open_outer(&outer, node, &row) ||
                 get_count(walk.collector, field_row_count, &walk.row_count) ||
                 get_count(open_row, field_number, &row.number) ||
                 get_count(open_row, field_nested, &row.nested);
    outer.seen = Py_NewRef(seen);
    failed = failed || find_row(node, row.number, &row, (long long[6]){0});
    for (Py_ssize_t at = 0; !failed && at < PyList_GET_SIZE(elements); at++) {
        struct LxmlElement *element = (struct LxmlElement *)PyList_GET_ITEM(elements, at);
        if (!PyObject_TypeCheck((PyObject *)element, element_type) || !element->_c_node) {
            failed = !PyErr_Format(PyExc_TypeError, "only lxml's elements can be collected");
            break;
        }
        walk.document = element->_doc;
        int is_element = element->_c_node->type == XML_ELEMENT_NODE;
        is_plain = is_plain && is_element && !has_tail(element->_c_node);
        failed = is_element && add_element(&walk, element->_c_node, &outer, levels);
    }
    failed = failed || set_count(walk.collector, field_row_count, walk.row_count) ||
             set_count(open_row, field_nested, row.nested);
    close_outer(&outer);
    for (int slot = 0; slot < NAME_SLOTS; slot++) Py_XDECREF(walk.names[slot].name);
    return failed ? NULL : PyBool_FromLong(is_plain);
}

static PyMethodDef methods[] = {
    {"collect", collect, METH_VARARGS,
     "Add complete children of an open element. True if no text or comment is among them."},
    {NULL, NULL, 0, NULL},
};

static struct PyModuleDef definition = {
    .m_base = PyModuleDef_HEAD_INIT, .m_name = "_columns", .m_size = -1, .m_methods = methods};

PyMODINIT_FUNC PyInit__columns(void) {
    const char *signature = "struct LxmlElement *(struct LxmlDocument *, xmlNode *)";
    PyObject *etree = PyImport_ImportModule("lxml.etree");
    if (!etree) return NULL;
    PyObject *api = PyDict_GetItemString(PyModule_GetDict(etree), "__pyx_capi__");
    element_type = (PyTypeObject *)PyDict_GetItemString(PyModule_GetDict(etree), "_Element");
    Py_DECREF(etree);
    if (api && element_type && element_type->tp_basicsize == sizeof(struct LxmlElement)) {
        PyObject *capsule = PyDict_GetItemString(api, "elementFactory");
        if (PyCapsule_IsValid(capsule, signature))
            lxml_element = PyCapsule_GetPointer(capsule, signature);
    }
    if (!lxml_element)
        return PyErr_Format(PyExc_ImportError, "it was built for another version of lxml");
#define INTERN(name) if (!(field_##name = PyUnicode_InternFromString(#name))) return NULL;
    FIELDS(INTERN)
    if (!(no_text = PyUnicode_New(0, 0)) || !(empty_mark = PyUnicode_FromString("\1"))) return NULL;

    PyObject *module = PyModule_Create(&definition);
    PyObject *crc = module ? PyLong_FromUnsignedLong(SOURCE_CRC) : NULL;
    if (module && PyModule_AddObjectRef(module, "SOURCE_CRC", crc) < 0) Py_CLEAR(module);
    Py_XDECREF(crc);
    return module;
}
