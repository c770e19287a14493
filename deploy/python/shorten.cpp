/* graphkin._shorten: writes the commonest Python graphs as JSON that the server reads quickly.
 *
 * It takes unweighted graphs whose vertices are exactly str or int, and that either are undirected
 * with labels of those types or have a list of floats on each vertex. For anything else, faults
 * included, it returns None and leaves the graph to graphs.py. Hashing and comparing these types
 * runs no Python code, and the garbage collector is paused. So a graph cannot change while it is
 * walked, and references may be borrowed. */
#define Py_LIMITED_API 0x030b0000
#include <Python.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <memory>
#include <string>
#include <vector>

namespace {

using reference = std::unique_ptr<PyObject, void (*)(PyObject *)>;

reference owned(PyObject *object) { return {object, Py_DecRef}; }

bool is_plain(PyObject *value) {
    return value && (PyLong_CheckExact(value) || PyUnicode_CheckExact(value));
}

bool as_integer(PyObject *value, long long &result) {
    int overflow = 0;
    if (!PyLong_CheckExact(value)) return false;
    result = PyLong_AsLongLongAndOverflow(value, &overflow);
    return !overflow;
}

/* Whether `value` is a dict, and `visit(key, member)` holds for all of it. */
template <class visitor> bool each_item(PyObject *value, visitor visit) {
    if (!PyDict_CheckExact(value)) return false;
    PyObject *key, *member;
    for (Py_ssize_t at = 0; PyDict_Next(value, &at, &key, &member);)
        if (!visit(key, member)) return false;
    return true;
}

/* The same for a set, a list or a tuple. Its members lie scattered in memory, and copying them into
 * a tuple has the processor fetch many at once. */
template <class visitor> bool each_member(PyObject *value, visitor visit) {
    if (!PySet_CheckExact(value) && !PyList_CheckExact(value) && !PyTuple_CheckExact(value))
        return false;
    reference members = owned(PySequence_Tuple(value));
    if (!members) return false;
    for (Py_ssize_t i = 0, size = PyTuple_Size(members.get()); i < size; i++)
        if (!visit(PyTuple_GetItem(members.get(), i))) return false;
    return true;
}

class writer {
  public:
    explicit writer(bool has_measurements = false) : measured(has_measurements) {
        text.reserve(1024);
        arcs.reserve(128);
        text = measured ? "{\"x\":[" : "{\"nodes\":[";
    }

    /* `label_of` gives a member of `vertices` its label: None for no label, or NULL to give up. */
    template <class getter> bool add_vertices(PyObject *vertices, getter label_of) {
        bool consecutive = true;
        bool added = each_item(vertices, [&](PyObject *name, PyObject *member) {
            long long number = 0;
            consecutive = consecutive && as_integer(name, number) && number >= 0;
            if (!count) first = number;
            consecutive = consecutive && number - first == count;
            if (count++) text += ',';
            return is_plain(name) &&
                   (measured ? append_floats(member) : append_label(label_of(member)));
        });
        return added && count && count <= INT32_MAX && (consecutive || number_vertices(vertices));
    }

    bool add_arc(PyObject *from, PyObject *to, PyObject *label = Py_None) {
        uint64_t u, v;
        if (!label || !find(from, u) || !find(to, v)) return false;
        arcs.push_back({std::min(u, v) << 32 | std::max(u, v) << 1 | (u > v), label});
        return true;
    }

    bool add_pair(PyObject *pair, PyObject *label = Py_None) {
        return PyTuple_CheckExact(pair) && PyTuple_Size(pair) == 2 &&
               add_arc(PyTuple_GetItem(pair, 0), PyTuple_GetItem(pair, 1), label);
    }

    /* Takes a dict with a label for each arc so far, and for no other pair. */
    bool label_arcs(PyObject *labels) {
        std::vector<arc> bare;
        bare.swap(arcs);
        if (!each_item(labels, [&](PyObject *pair, PyObject *label) {
                return is_plain(label) && add_pair(pair, label);
            }))
            return false;
        std::sort(bare.begin(), bare.end());
        std::sort(arcs.begin(), arcs.end());
        return bare == arcs;
    }

    bool has_arcs() const { return !arcs.empty(); }

    PyObject *finish() {
        bool written = measured ? append_edge_index() : append_edges();
        return written ? PyBytes_FromStringAndSize(text.data(), Py_ssize_t(text.size())) : nullptr;
    }

  private:
    struct arc {
        uint64_t ends; /* the lower end, the higher end, and a bit for whether it points down */
        PyObject *label;
        uint32_t end(bool second) const {
            return second == ends % 2 ? ends >> 32 : uint32_t(ends) >> 1;
        }
        bool operator<(const arc &other) const { return ends < other.ends; }
        bool operator==(const arc &other) const { return ends == other.ends; }
    };

    bool measured;
    std::string text;
    std::vector<arc> arcs;
    long long count = 0, first = 0;
    reference positions = owned(nullptr); /* none if the names are the integers from `first` up */

    bool number_vertices(PyObject *vertices) {
        positions = owned(PyDict_New());
        long long next = 0;
        return positions && each_item(vertices, [&](PyObject *name, PyObject *) {
                   reference position = owned(PyLong_FromLongLong(next++));
                   return position && !PyDict_SetItem(positions.get(), name, position.get());
               });
    }

    bool find(PyObject *name, uint64_t &position) const {
        if (positions) name = is_plain(name) ? PyDict_GetItem(positions.get(), name) : nullptr;
        long long number;
        if (!name || !as_integer(name, number)) return false;
        position = uint64_t(number) - (positions ? 0 : first);
        return position < uint64_t(count);
    }

    /* Sorting puts each arc beside its opposite. A loop or a repeated arc breaks that pattern. */
    bool append_edges() {
        if (arcs.size() % 2) return false;
        std::sort(arcs.begin(), arcs.end());
        text += "],\"edges\":[";
        for (size_t i = 0; i < arcs.size(); i += 2) {
            const arc &up = arcs[i], &down = arcs[i + 1];
            if (up.ends % 2 || down.ends != up.ends + 1 ||
                PyObject_RichCompareBool(up.label, down.label, Py_EQ) != 1)
                return false;
            text += i ? ",[" : "[";
            append_number(up.end(false));
            text += ',';
            append_number(up.end(true));
            if (up.label != Py_None && (text += ',', !append_label(up.label))) return false;
            text += ']';
        }
        text += "]}";
        return true;
    }

    /* PyTorch Geometric's format, in which the server tells measurements from labels. */
    bool append_edge_index() {
        for (bool second : {false, true}) {
            text += second ? "],[" : "],\"edge_index\":[[";
            for (const arc &each : arcs) {
                if (text.back() != '[') text += ',';
                append_number(each.end(second));
            }
        }
        text += "]]}";
        std::sort(arcs.begin(), arcs.end());
        return std::adjacent_find(arcs.begin(), arcs.end()) == arcs.end();
    }

    /* A larger whole number could be written as digits that overflow the server's integers. */
    bool append_floats(PyObject *row) {
        text += '[';
        bool appended = !PySet_CheckExact(row) && each_member(row, [&](PyObject *number) {
            double value = PyFloat_CheckExact(number) ? PyFloat_AsDouble(number) : NAN;
            if (text.back() != '[') text += ',';
            append_number(value);
            return std::fabs(value) < 1e15;
        });
        return appended && text.back() != '[' && (text += ']', true);
    }

    template <class type> void append_number(type number) {
        char digits[32];
        text.append(digits, std::to_chars(digits, std::end(digits), number).ptr - digits);
    }

    bool append_label(PyObject *label) {
        if (label == Py_None) return text += "\"\"", true;
        if (!is_plain(label)) return false;
        if (long long number; as_integer(label, number)) return append_number(number), true;
        Py_ssize_t size;
        const char *start = PyUnicode_AsUTF8AndSize(label, &size);
        auto needs_escape = [](unsigned char c) { return c < ' ' || c == '"' || c == '\\'; };
        if (!start || std::any_of(start, start + size, needs_escape)) return false;
        text += '"';
        text.append(start, size) += '"';
        return true;
    }
};

bool is_one(PyObject *weight) {
    long long number;
    return PyFloat_CheckExact(weight) ? PyFloat_AsDouble(weight) == 1
                                      : as_integer(weight, number) && number == 1;
}

/* GraKeL's forms: pairs, pairs with weights, and each vertex's neighbours with weights. */
bool add_arcs(writer &out, PyObject *arcs) {
    if (!PyDict_CheckExact(arcs))
        return each_member(arcs, [&](PyObject *pair) { return out.add_pair(pair); });
    return each_item(arcs, [&](PyObject *key, PyObject *member) {
        if (is_one(member)) return out.add_pair(key);
        return each_item(member, [&](PyObject *neighbour, PyObject *weight) {
            return is_one(weight) && out.add_arc(key, neighbour);
        });
    });
}

PyObject *write_parts(PyObject *arcs, PyObject *labels, PyObject *edge_labels, PyObject *) {
    bool measured = !each_item(labels, [](PyObject *, PyObject *label) {
        return !PyList_CheckExact(label) && !PyTuple_CheckExact(label);
    });
    writer out(measured);
    bool has_edge_labels =
        edge_labels != Py_None && !(PyDict_CheckExact(edge_labels) && !PyDict_Size(edge_labels));
    bool added = out.add_vertices(labels, [](PyObject *label) { return label; }) &&
                 add_arcs(out, arcs) &&
                 (!has_edge_labels || (!measured && out.label_arcs(edge_labels)));
    return added ? out.finish() : nullptr;
}

/* Reads the attributes of all vertices, or of all edges. Each must have the label and nothing else.
 * If no option names the label, it is called "label", and they may instead all have nothing. */
struct sole_label {
    PyObject *name;
    Py_ssize_t size = name == Py_None ? -1 : 1;

    PyObject *operator()(PyObject *attributes) {
        if (!PyDict_CheckExact(attributes)) return nullptr;
        if (size < 0) size = PyDict_Size(attributes);
        if (size > 1 || size != PyDict_Size(attributes)) return nullptr;
        PyObject *key, *label;
        if (Py_ssize_t at = 0; !PyDict_Next(attributes, &at, &key, &label)) return Py_None;
        bool is_label = PyUnicode_CheckExact(key) &&
                        !(name == Py_None ? PyUnicode_CompareWithASCIIString(key, "label")
                                          : PyUnicode_Compare(key, name));
        return is_label && is_plain(label) ? label : nullptr;
    }
};

PyObject *write_networkx(PyObject *nodes, PyObject *adjacency, PyObject *node_label,
                         PyObject *edge_label) {
    writer out;
    sole_label label_of{edge_label};
    bool added = out.add_vertices(nodes, sole_label{node_label}) &&
                 each_item(adjacency, [&](PyObject *vertex, PyObject *neighbours) {
                     return each_item(neighbours, [&](PyObject *neighbour, PyObject *attributes) {
                         return out.add_arc(vertex, neighbour, label_of(attributes));
                     });
                 });
    return added && out.has_arcs() ? out.finish() : nullptr;
}

struct collector_pause {
    bool was_enabled = PyGC_Disable();
    ~collector_pause() {
        if (was_enabled) PyGC_Enable();
    }
};

/* Unpacks up to four arguments, of which those left out are None. */
template <auto write> PyObject *call(PyObject *, PyObject *arguments) {
    PyObject *a, *b = Py_None, *c = Py_None, *d = Py_None;
    if (!PyArg_UnpackTuple(arguments, "shorten", 1, 4, &a, &b, &c, &d)) return nullptr;
    try {
        collector_pause pause;
        if (PyObject *text = write(a, b, c, d)) return text;
    } catch (const std::bad_alloc &) {
        return PyErr_NoMemory();
    }
    PyErr_Clear();
    Py_RETURN_NONE;
}

PyMethodDef functions[] = {
    {"from_parts", call<write_parts>, METH_VARARGS},
    {"from_networkx", call<write_networkx>, METH_VARARGS},
    {},
};

PyModuleDef definition = {PyModuleDef_HEAD_INIT, "graphkin._shorten", nullptr, 0, functions};

} // namespace

PyMODINIT_FUNC PyInit__shorten() { return PyModule_Create(&definition); }
