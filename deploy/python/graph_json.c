/* graphkin._graph_json: writes the commonest Python graphs as JSON that the server reads quickly.
 *
 * It takes unweighted graphs whose vertices are exactly str or int, and that either are undirected
 * with labels of those types or have a list of floats on each vertex. For anything else, faults
 * included, it returns None and leaves the graph to graphs.py. Hashing and comparing these types
 * runs no Python code, and the garbage collector is paused. So a graph cannot change while it is
 * walked, and references may be borrowed. */
#define Py_LIMITED_API 0x030b0000
#include <Python.h>
#include <math.h>

#include "core/base/buffer.h"
#include "server/json/number.h"

/* ---- Python's values ---- */

static bool is_plain(PyObject *value) {
    return PyLong_CheckExact(value) || PyUnicode_CheckExact(value);
}

static bool is_sequence(PyObject *value) {
    return PyList_CheckExact(value) || PyTuple_CheckExact(value);
}

static bool as_integer(PyObject *value, long long *result) {
    int overflow = 0;
    if (!PyLong_CheckExact(value)) return false;
    *result = PyLong_AsLongLongAndOverflow(value, &overflow);
    return !overflow;
}

static bool is_one(PyObject *weight) {
    long long number;
    return PyFloat_CheckExact(weight) ? PyFloat_AsDouble(weight) == 1
                                      : as_integer(weight, &number) && number == 1;
}

/* ---- Text ---- */

static void append_integer(buffer *text, int64_t number) {
    char *room = buffer_reserve(text, NUMBER_TEXT_SIZE);
    if (room) text->size = number_format_integer(room, number) - text->data;
}

/* Goes before each item of a list, whose bracket is there unless memory ran out. */
static void append_separator(buffer *text) {
    if (text->data && text->size && text->data[text->size - 1] != '[')
        buffer_append_text(text, ",");
}

/* None is no label. */
static bool append_label(buffer *text, PyObject *label) {
    long long number;
    if (as_integer(label, &number)) return append_integer(text, number), true;
    if (label == Py_None) return buffer_append_text(text, "\"\""), true;
    Py_ssize_t size = 0;
    const char *start = PyUnicode_CheckExact(label) ? PyUnicode_AsUTF8AndSize(label, &size) : NULL;
    if (!start) return false;
    for (Py_ssize_t i = 0; i < size; i++)
        if ((unsigned char)start[i] < ' ' || start[i] == '"' || start[i] == '\\') return false;
    buffer_append_text(text, "\"");
    buffer_append(text, start, size);
    buffer_append_text(text, "\"");
    return true;
}

static bool append_measurements(buffer *text, PyObject *row) {
    if (!is_sequence(row)) return false;
    Py_ssize_t count = PySequence_Size(row);
    buffer_append_text(text, "[");
    for (Py_ssize_t i = 0; i < count; i++) {
        PyObject *number = (PyList_CheckExact(row) ? PyList_GetItem : PyTuple_GetItem)(row, i);
        if (!PyFloat_CheckExact(number) || !isfinite(PyFloat_AsDouble(number))) return false;
        append_separator(text);
        char *room = buffer_reserve(text, NUMBER_TEXT_SIZE);
        if (room) text->size = number_format(room, PyFloat_AsDouble(number)) - text->data;
    }
    buffer_append_text(text, "]");
    return count > 0;
}

/* ---- Vertices and arcs ---- */

typedef struct {
    uint32_t from, to;
    PyObject *label;
} arc;

typedef struct {
    buffer text;
    buffer arcs, unlabeled_arcs, scratch; /* arc, arc, and what sort_arcs() needs */
    long long vertex_count, first_name;
    PyObject *positions; /* by name; NULL if the names are the integers from `first_name` up */
} writer;

static bool number_vertices(writer *self, PyObject *vertices) {
    if (!(self->positions = PyDict_New())) return false;
    PyObject *name;
    for (Py_ssize_t at = 0, next = 0; PyDict_Next(vertices, &at, &name, NULL); next++) {
        PyObject *position = is_plain(name) ? PyLong_FromSsize_t(next) : NULL;
        bool added = position && !PyDict_SetItem(self->positions, name, position);
        Py_XDECREF(position);
        if (!added) return false;
    }
    return true;
}

/* The vertices are the keys of a dict, in its order. */
static bool add_vertices(writer *self, PyObject *vertices) {
    enum { BYTES_A_VERTEX = 32, ARCS_A_VERTEX = 4 }; /* guesses, which spare most reallocations */
    self->vertex_count = PyDict_CheckExact(vertices) ? PyDict_Size(vertices) : 0;
    if (!self->vertex_count || self->vertex_count > INT32_MAX) return false;
    buffer_reserve(&self->text, BYTES_A_VERTEX * self->vertex_count);
    buffer_reserve(&self->arcs, sizeof(arc) * ARCS_A_VERTEX * self->vertex_count);
    PyObject *name;
    long long number;
    for (Py_ssize_t at = 0, position = 0; PyDict_Next(vertices, &at, &name, NULL); position++) {
        if (!as_integer(name, &number) || number < 0) return number_vertices(self, vertices);
        if (!position) self->first_name = number;
        if (number - self->first_name != position) return number_vertices(self, vertices);
    }
    return true;
}

static inline bool find_vertex(const writer *self, PyObject *name, uint32_t *vertex) {
    if (self->positions) name = is_plain(name) ? PyDict_GetItem(self->positions, name) : NULL;
    long long number;
    if (!name || !as_integer(name, &number)) return false;
    uint64_t position = (uint64_t)number - (self->positions ? 0 : self->first_name);
    *vertex = position;
    return position < (uint64_t)self->vertex_count;
}

static inline bool add_arc(writer *self, PyObject *from, PyObject *to, PyObject *label) {
    arc added = {.label = label};
    if (!find_vertex(self, from, &added.from) || !find_vertex(self, to, &added.to)) return false;
    BUFFER_PUSH(&self->arcs, arc, added);
    return true;
}

static inline bool add_pair(writer *self, PyObject *pair, PyObject *label) {
    return PyTuple_CheckExact(pair) && Py_SIZE(pair) == 2 &&
           add_arc(self, PyTuple_GetItem(pair, 0), PyTuple_GetItem(pair, 1), label);
}

static bool have_same_ends(arc a, arc b) { return a.from == b.from && a.to == b.to; }

static inline size_t digit_of(arc subject, bool is_major) {
    return is_major ? MIN(subject.from, subject.to)
                    : 2 * (size_t)MAX(subject.from, subject.to) + (subject.from > subject.to);
}

static inline void counting_sort(const arc *from, arc *to, size_t count, bool by_major,
                                 size_t *starts, size_t digits) {
    memset(starts, 0, (digits + 1) * sizeof *starts);
    for (size_t i = 0; i < count; i++) starts[digit_of(from[i], by_major) + 1]++;
    for (size_t digit = 1; digit < digits; digit++) starts[digit] += starts[digit - 1];
    for (size_t i = 0; i < count; i++) to[starts[digit_of(from[i], by_major)]++] = from[i];
}

/* A radix sort: by the lower end, then the higher, and then the arc that points up comes first. */
static bool sort_arcs(writer *self, buffer *arcs) {
    size_t count = BUFFER_COUNT(arcs, arc), vertices = self->vertex_count;
    arc *copy =
        (void *)buffer_reserve(&self->scratch, arcs->size + (2 * vertices + 1) * sizeof(size_t));
    if (!copy || arcs->failed) return false;
    size_t *starts = (void *)(copy + count);
    counting_sort(BUFFER_ITEMS(arcs, arc), copy, count, false, starts, 2 * vertices);
    counting_sort(copy, BUFFER_ITEMS(arcs, arc), count, true, starts, vertices);
    return true;
}

/* Ends the server's own format. The arcs are sorted, which puts each beside its opposite. A loop or
 * a repeated arc breaks that pattern. */
static bool append_edges(writer *self) {
    const arc *arcs = BUFFER_ITEMS(&self->arcs, arc);
    size_t count = BUFFER_COUNT(&self->arcs, arc);
    buffer *text = &self->text;
    buffer_append_text(text, "],\"edges\":[");
    for (size_t i = 0; i + 1 < count; i += 2) {
        arc up = arcs[i], down = arcs[i + 1];
        if (up.from >= up.to || !have_same_ends(down, (arc){up.to, up.from}) ||
            (up.label != down.label && PyObject_RichCompareBool(up.label, down.label, Py_EQ) != 1))
            return false;
        append_separator(text);
        buffer_append_text(text, "[");
        append_integer(text, up.from);
        buffer_append_text(text, ",");
        append_integer(text, up.to);
        if (up.label != Py_None) {
            buffer_append_text(text, ",");
            if (!append_label(text, up.label)) return false;
        }
        buffer_append_text(text, "]");
    }
    buffer_append_text(text, "]}");
    return count % 2 == 0;
}

/* Ends PyTorch Geometric's format, in which the server tells measurements from labels. */
static bool append_edge_index(writer *self) {
    const arc *arcs = BUFFER_ITEMS(&self->arcs, arc);
    size_t count = BUFFER_COUNT(&self->arcs, arc);
    for (int is_target = 0; is_target < 2; is_target++) {
        buffer_append_text(&self->text, is_target ? "],[" : "],\"edge_index\":[[");
        for (size_t i = 0; i < count; i++) {
            append_separator(&self->text);
            append_integer(&self->text, is_target ? arcs[i].to : arcs[i].from);
        }
    }
    buffer_append_text(&self->text, "]]}");
    if (!sort_arcs(self, &self->arcs)) return false;
    for (size_t i = 1; i < count; i++)
        if (have_same_ends(arcs[i - 1], arcs[i])) return false;
    return true;
}

/* ---- GraKeL's [arcs, labels, edge labels] ---- */

/* Pairs lie scattered in memory, and copying them into a tuple has the processor fetch many at
 * once. */
static bool add_listed_arcs(writer *self, PyObject *arcs) {
    PyObject *pairs = PySet_CheckExact(arcs) || is_sequence(arcs) ? PySequence_Tuple(arcs) : NULL;
    bool added = pairs;
    for (Py_ssize_t i = 0; added && i < Py_SIZE(pairs); i++)
        added = add_pair(self, PyTuple_GetItem(pairs, i), Py_None);
    Py_XDECREF(pairs);
    return added;
}

/* Its keys are pairs with their weights, or vertices with their neighbours' weights. */
static bool add_dict_of_arcs(writer *self, PyObject *arcs) {
    PyObject *key, *member, *neighbour, *weight;
    for (Py_ssize_t at = 0; PyDict_Next(arcs, &at, &key, &member);) {
        if (!PyDict_CheckExact(member)) {
            if (!is_one(member) || !add_pair(self, key, Py_None)) return false;
            continue;
        }
        for (Py_ssize_t inner = 0; PyDict_Next(member, &inner, &neighbour, &weight);)
            if (!is_one(weight) || !add_arc(self, key, neighbour, Py_None)) return false;
    }
    return true;
}

/* Takes a dict with a label for each of the sorted arcs, and for no other pair. */
static bool label_arcs(writer *self, PyObject *labels) {
    self->unlabeled_arcs = self->arcs;
    self->arcs = (buffer){0};
    if (!PyDict_CheckExact(labels)) return false;
    buffer_reserve(&self->arcs, self->unlabeled_arcs.size);
    PyObject *pair, *label;
    for (Py_ssize_t at = 0; PyDict_Next(labels, &at, &pair, &label);)
        if (!is_plain(label) || !add_pair(self, pair, label)) return false;
    if (self->arcs.size != self->unlabeled_arcs.size || !sort_arcs(self, &self->arcs)) return false;
    for (size_t i = 0; i < BUFFER_COUNT(&self->arcs, arc); i++)
        if (!have_same_ends(BUFFER_ITEMS(&self->arcs, arc)[i],
                            BUFFER_ITEMS(&self->unlabeled_arcs, arc)[i]))
            return false;
    return true;
}

static bool write_parts(writer *self, PyObject *const *arguments) {
    PyObject *arcs = arguments[0], *labels = arguments[1], *edge_labels = arguments[2], *label;
    if (!add_vertices(self, labels) || !PyDict_Next(labels, &(Py_ssize_t){0}, NULL, &label))
        return false;
    bool is_measured = is_sequence(label);
    buffer_append_text(&self->text, is_measured ? "{\"x\":[" : "{\"nodes\":[");
    for (Py_ssize_t at = 0; PyDict_Next(labels, &at, NULL, &label);) {
        append_separator(&self->text);
        if (!(is_measured ? append_measurements : append_label)(&self->text, label)) return false;
    }
    if (!(PyDict_CheckExact(arcs) ? add_dict_of_arcs : add_listed_arcs)(self, arcs)) return false;
    bool has_edge_labels =
        PyDict_CheckExact(edge_labels) ? PyDict_Size(edge_labels) > 0 : edge_labels != Py_None;
    if (is_measured) return !has_edge_labels && append_edge_index(self);
    return sort_arcs(self, &self->arcs) && (!has_edge_labels || label_arcs(self, edge_labels)) &&
           append_edges(self);
}

/* ---- NetworkX ---- */

/* All vertices, or all edges, must have a label and no other attribute. If no option names the
 * label, it is called "label", and they may instead all have no attribute. */
typedef struct {
    PyObject *name;             /* or None */
    Py_ssize_t attribute_count; /* -1 until the first has shown it */
} label_rule;

static label_rule rule_for(PyObject *name) { return (label_rule){name, name == Py_None ? -1 : 1}; }

/* None for no label, and NULL if the attributes break the rule. */
static PyObject *sole_label(label_rule *rule, PyObject *attributes) {
    if (!PyDict_CheckExact(attributes)) return NULL;
    if (rule->attribute_count < 0) rule->attribute_count = PyDict_Size(attributes);
    if (rule->attribute_count > 1 || rule->attribute_count != PyDict_Size(attributes)) return NULL;
    PyObject *key, *label;
    if (!PyDict_Next(attributes, &(Py_ssize_t){0}, &key, &label)) return Py_None;
    bool is_label = PyUnicode_CheckExact(key) &&
                    !(rule->name == Py_None ? PyUnicode_CompareWithASCIIString(key, "label")
                                            : PyUnicode_Compare(key, rule->name));
    return is_label && is_plain(label) ? label : NULL;
}

static bool write_networkx(writer *self, PyObject *const *arguments) {
    PyObject *nodes = arguments[0], *adjacency = arguments[1];
    label_rule for_vertices = rule_for(arguments[2]), for_edges = rule_for(arguments[3]);
    if (!add_vertices(self, nodes) || !PyDict_CheckExact(adjacency)) return false;
    PyObject *vertex, *neighbours, *neighbour, *attributes, *label;
    buffer_append_text(&self->text, "{\"nodes\":[");
    for (Py_ssize_t at = 0; PyDict_Next(nodes, &at, NULL, &attributes);) {
        append_separator(&self->text);
        if (!(label = sole_label(&for_vertices, attributes)) || !append_label(&self->text, label))
            return false;
    }
    for (Py_ssize_t at = 0; PyDict_Next(adjacency, &at, &vertex, &neighbours);) {
        if (!PyDict_CheckExact(neighbours)) return false;
        for (Py_ssize_t inner = 0; PyDict_Next(neighbours, &inner, &neighbour, &attributes);)
            if (!(label = sole_label(&for_edges, attributes)) ||
                !add_arc(self, vertex, neighbour, label))
                return false;
    }
    return self->arcs.size && sort_arcs(self, &self->arcs) && append_edges(self);
}

/* ---- The module ---- */

/* Arguments that are left out are None. */
static PyObject *call(bool write(writer *, PyObject *const *), PyObject *given) {
    PyObject *arguments[] = {Py_None, Py_None, Py_None, Py_None};
    if (!PyArg_UnpackTuple(given, "_graph_json", 1, COUNT_OF(arguments), arguments, arguments + 1,
                           arguments + 2, arguments + 3))
        return NULL;
    writer self = {0};
    bool was_collecting = PyGC_Disable();
    PyObject *text = write(&self, arguments) && !self.text.failed
                         ? PyBytes_FromStringAndSize(self.text.data, self.text.size)
                         : NULL;
    if (was_collecting) PyGC_Enable();
    buffer_free(&self.text);
    buffer_free(&self.arcs);
    buffer_free(&self.unlabeled_arcs);
    buffer_free(&self.scratch);
    Py_XDECREF(self.positions);
    if (text) return text;
    PyErr_Clear();
    Py_RETURN_NONE;
}

static PyObject *from_parts(PyObject *module, PyObject *arguments) {
    (void)module;
    return call(write_parts, arguments);
}

static PyObject *from_networkx(PyObject *module, PyObject *arguments) {
    (void)module;
    return call(write_networkx, arguments);
}

static PyMethodDef functions[] = {
    {"from_parts", from_parts, METH_VARARGS},
    {"from_networkx", from_networkx, METH_VARARGS},
    {0},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "graphkin._graph_json",
                                 .m_methods = functions};

PyMODINIT_FUNC PyInit__graph_json(void);
PyMODINIT_FUNC PyInit__graph_json(void) { return PyModule_Create(&definition); }
