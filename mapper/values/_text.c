/* Quick tests of characters for text.py. They are optional, and change no result. */
#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <string.h>

#define ASCII 128
#define DEL 127

/* Whether a text is printable words with single spaces between them, and no refused character. */
static int is_tidy(PyObject *text, const char *refused) {
    Py_ssize_t length = PyUnicode_GET_LENGTH(text);
    if (!length || PyUnicode_READ_CHAR(text, 0) == ' ') return 0;
    if (PyUnicode_READ_CHAR(text, length - 1) == ' ') return 0;
    if (PyUnicode_IS_ASCII(text)) { /* With no branch, compilers test many characters at once. */
        const char *data = PyUnicode_DATA(text);
        char untidy = 0;
        for (Py_ssize_t at = 0; at < length; at++) {
            untidy |= (data[at] < ' ') | (data[at] == DEL);
            untidy |= (data[at] == ' ') & (data[at + 1] == ' ');
        }
        return !untidy && !strpbrk(data, refused);
    }
    char is_refused[ASCII] = {[DEL] = 1};
    memset(is_refused, 1, ' ');
    for (; *refused; refused++) is_refused[(int)*refused] = 1;
    const void *data = PyUnicode_DATA(text);
    int kind = PyUnicode_KIND(text);
    Py_UCS4 previous = 0;
    for (Py_ssize_t at = 0; at < length; at++) {
        Py_UCS4 c = PyUnicode_READ(kind, data, at);
        if (c < ASCII ? is_refused[c] : !Py_UNICODE_ISPRINTABLE(c)) return 0;
        if (c == ' ' && previous == ' ') return 0;
        previous = c;
    }
    return 1;
}

/* `screen` is `(function, prefix, the refused characters as ASCII bytes)`. */
static PyObject *call_unless_tidy(PyObject *screen, PyObject *const *arguments, Py_ssize_t count,
                                  PyObject *keywords) {
    PyObject *prefix = PyTuple_GET_ITEM(screen, 1), *text = count ? arguments[0] : Py_None;
    Py_ssize_t length = PyUnicode_GET_LENGTH(prefix);
    if (PyUnicode_CheckExact(text) &&
        (!length || PyUnicode_Tailmatch(text, prefix, 0, length, -1) == 1) &&
        is_tidy(text, PyBytes_AS_STRING(PyTuple_GET_ITEM(screen, 2))))
        return Py_NewRef(text);
    return PyObject_Vectorcall(PyTuple_GET_ITEM(screen, 0), arguments, count, keywords);
}

static PyMethodDef screened_method = {
    "screened", (PyCFunction)(void (*)(void))call_unless_tidy, METH_FASTCALL | METH_KEYWORDS, NULL};

static PyObject *screened(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *function, *prefix, *unless;
    if (!PyArg_ParseTuple(arguments, "OUU", &function, &prefix, &unless)) return NULL;
    PyObject *screen = Py_BuildValue("OON", function, prefix, PyUnicode_AsASCIIString(unless));
    if (screen) Py_SETREF(screen, PyCFunction_New(&screened_method, screen));
    return screen;
}

static inline int is_control(Py_UCS1 c) {
    return (c < ' ') & (c != '\t') & (c != '\n') & (c != '\r');
}

static PyObject *fits_xml(PyObject *Py_UNUSED(module), PyObject *text) {
    Py_ssize_t length = PyUnicode_GetLength(text);
    if (length < 0) return NULL;
    const void *data = PyUnicode_DATA(text);
    int kind = PyUnicode_KIND(text);
    char unfit = 0;
    if (kind == PyUnicode_1BYTE_KIND) {
        for (Py_ssize_t at = 0; at < length; at++) unfit |= is_control(((const Py_UCS1 *)data)[at]);
        return PyBool_FromLong(!unfit);
    }
    for (Py_ssize_t at = 0; at < length; at++) {
        Py_UCS4 c = PyUnicode_READ(kind, data, at);
        if (c < ASCII) unfit |= is_control(c);
        else unfit |= Py_UNICODE_IS_SURROGATE(c) || c == 0xFFFE || c == 0xFFFF;
    }
    return PyBool_FromLong(!unfit);
}

static PyObject *mixed_words(PyObject *Py_UNUSED(module), PyObject *text) {
    Py_ssize_t length = PyUnicode_GetLength(text), start = 0;
    if (length < 0) return NULL;
    const void *data = PyUnicode_DATA(text);
    int kind = PyUnicode_KIND(text), is_mixed = 0, after_digit = 0;
    PyObject *words = PyList_New(0);
    for (Py_ssize_t at = 0; words && at <= length; at++) {
        Py_UCS4 c = at < length ? PyUnicode_READ(kind, data, at) : ' ';
        if (!Py_UNICODE_ISSPACE(c)) {
            int is_digit = c < ASCII ? Py_ISDIGIT(c) != 0 : Py_UNICODE_ISDECIMAL(c);
            is_mixed |= !(c < ASCII ? Py_ISALNUM(c) : Py_UNICODE_ISALNUM(c));
            is_mixed |= after_digit && !is_digit;
            after_digit = is_digit;
            continue;
        }
        if (is_mixed) {
            PyObject *word = PyUnicode_Substring(text, start, at);
            if (!word || PyList_Append(words, word) < 0) Py_CLEAR(words);
            Py_XDECREF(word);
        }
        start = at + 1;
        is_mixed = after_digit = 0;
    }
    return words;
}

static PyMethodDef methods[] = {
    {"mixed_words", mixed_words, METH_O, "The words with a sign, or with a letter after a digit."},
    {"screened", screened, METH_VARARGS, "Wrap a function so that tidy text is returned as it is."},
    {"fits_xml", fits_xml, METH_O, "Whether XML allows every character."},
    {NULL, NULL, 0, NULL},
};

static struct PyModuleDef definition = {
    .m_base = PyModuleDef_HEAD_INIT, .m_name = "_text", .m_size = -1, .m_methods = methods};

PyMODINIT_FUNC PyInit__text(void) {
    PyObject *module = PyModule_Create(&definition);
    PyObject *crc = module ? PyLong_FromUnsignedLong(SOURCE_CRC) : NULL;
    if (module && PyModule_AddObjectRef(module, "SOURCE_CRC", crc) < 0) Py_CLEAR(module);
    Py_XDECREF(crc);
    return module;
}
