#include "server/import/formats.h"

#include "server/import/lines.h"

/* In the order in which they are tried, which is that of how sure their signs are. */
#define EACH_FORMAT(X)                                                                             \
    X(FORMAT_ZIP)                                                                                  \
    X(FORMAT_GRAPHML)                                                                              \
    X(FORMAT_GEXF)                                                                                 \
    X(FORMAT_GXL)                                                                                  \
    X(FORMAT_SDF)                                                                                  \
    X(FORMAT_JSON)                                                                                 \
    X(FORMAT_GSPAN)                                                                                \
    X(FORMAT_CSV)                                                                                  \
    X(FORMAT_EDGES)                                                                                \
    X(FORMAT_ARCS)                                                                                 \
    X(FORMAT_SMI)

#define DECLARE(format) extern const upload_format format;
#define LIST(format) &(format),
EACH_FORMAT(DECLARE)
static const upload_format *const FORMATS[] = {EACH_FORMAT(LIST)};

static const char PYTHON[] = "Load it with python -m graphkin import.";
static const char TO_CSV[] = "Save it as CSV.";
static const char UNPACK[] = "Unpack it and send what it holds, plain or as gzip.";
static const char TO_GRAPHML[] = "Save the graphs as GraphML or JSON Lines.";

/* Files that people try, and that are not read here. Each has a start, a text in its head, or both.
 */
static const struct {
    const char *start, *inside, *what, *remedy;
} FOREIGN[] = {
    {"--", "Content-Disposition:", "a form",
     "Send the file as the body, as curl --data-binary @FILE does."},
    {"\xd0\xcf\x11\xe0", NULL, "an Excel workbook, or another Office file", TO_CSV},
    {"PAR1\x15", NULL, "a Parquet file", TO_CSV},
    {"ARROW1", NULL, "an Arrow file", TO_CSV},
    {"SQLite format 3", NULL, "an SQLite database", TO_CSV},
    {"BZh", "1AY&SY", "a bzip2 file", UNPACK},
    {"\xfd\x37zXZ", NULL, "an xz file", UNPACK},
    {"\x28\xb5\x2f\xfd", NULL, "a Zstandard file", UNPACK},
    {"7z\xbc\xaf", NULL, "a 7-Zip archive", UNPACK},
    {"Rar!\x1a", NULL, "a RAR archive", UNPACK},
    {"\x80", NULL, "a Python pickle", TO_GRAPHML},
    {"\x93NUMPY", NULL, "a NumPy array", "Pass it to the Python package as an adjacency matrix."},
    {"\x89HDF", NULL, "an HDF5 file", TO_GRAPHML},
    {"MATLAB ", "MAT-file", "a MATLAB file", TO_GRAPHML},
    {"%PDF-", NULL, "a PDF document", "Send the graphs' data."},
    {"\x89PNG", NULL, "a picture", "Send the graphs' data."},
    {"\xff\xd8\xff", NULL, "a picture", "Send the graphs' data."},
    {"VjCD0100", NULL, "a ChemDraw file", "Save it as an SD file."},
    {"$RXN", NULL, "a reaction file", "Save its molecules as an SD file."},
    {"data_", "_atom_site", "a CIF file", "Save it as PDB or as an SD file."},
    {"*Vertices", NULL, "a Pajek file", TO_GRAPHML},
    {"*vertices", NULL, "a Pajek file", TO_GRAPHML},
    {"%%MatrixMarket", NULL, "a Matrix Market file",
     "Remove its header and the line of sizes, which leaves an edge list."},
    {"<", "<GraphCollection", "a collection of GXL files", PYTHON},
    {"graph ", "{", "a DOT file", PYTHON},
    {">>graph6<<", NULL, "a graph6 file", PYTHON},
};

/* These signs could also occur inside a format that is read, so they are looked for last. */
static const struct {
    const char *inside, *what, *remedy;
} FOREIGN_IF_UNKNOWN[] = {
    {"<html", "a web page", "Download the file that it links to."},
    {"<?xml", "XML, but not GraphML, GEXF or GXL", TO_GRAPHML},
    {"@<TRIPOS>", "a MOL2 file", PYTHON},
    {"ATOM      1", "a PDB file", PYTHON},
    {"HETATM", "a PDB file", PYTHON},
    {"\nREMARK ", "a PDB file", PYTHON},
    {"digraph", "a DOT file", PYTHON},
    {"graph {", "a DOT file", PYTHON},
    {"graph\n[", "a GML file", PYTHON},
    {"graph [", "a GML file", PYTHON},
    {"InChI=", "a list of InChIs", "Convert them to SMILES."},
};

static bool refuse(const char *what, const char *remedy, failure *why) {
    return failure_set(why, FAILURE_MALFORMED, "unsupported_format",
                       "This is %s, which the server does not read. %s", what, remedy);
}

static bool is_tar(span head) {
    enum { MAGIC_AT = 257 };
    return head.size > MAGIC_AT && memchr(head.data, '\0', MAGIC_AT) &&
           span_starts_with(span_between(head.data + MAGIC_AT, span_end(head)), "ustar");
}

static bool check_not_foreign(span head, failure *why) {
    span text = span_trim(head);
    for (size_t i = 0; i < COUNT_OF(FOREIGN); i++)
        if (span_starts_with(text, FOREIGN[i].start) &&
            (!FOREIGN[i].inside || span_contains(text, FOREIGN[i].inside)))
            return refuse(FOREIGN[i].what, FOREIGN[i].remedy, why);
    return !is_tar(head) || refuse("a tar archive", UNPACK, why);
}

/* A graph6 line is its number of vertices, then a character for each six pairs of them. */
static bool is_graph6(span line) {
    size_t vertices = line.size ? (unsigned char)*line.data - '?' : 0;
    for (size_t i = 0; i < line.size; i++)
        if (line.data[i] < '?' || line.data[i] > '~') return false;
    return vertices > 1 && line.size == 1 + howmany(vertices * (vertices - 1) / 2, 6);
}

static bool refuse_unknown(span head, failure *why) {
    for (size_t i = 0; i < COUNT_OF(FOREIGN_IF_UNKNOWN); i++)
        if (span_contains(head, FOREIGN_IF_UNKNOWN[i].inside))
            return refuse(FOREIGN_IF_UNKNOWN[i].what, FOREIGN_IF_UNKNOWN[i].remedy, why);
    span line = {""}, rest = head;
    next_filled_line(&rest, "", &line, &(uint64_t){0});
    if (is_graph6(line)) return refuse("a graph6 file", PYTHON, why);
    if (memchr(head.data, '\0', head.size))
        return refuse("binary data, or UTF-16 without a byte order mark", "Save text as UTF-8.",
                      why);
    return failure_set(why, FAILURE_MALFORMED, "unknown_format",
                       "The format cannot be told from the body, which begins \"%.*s\". Add "
                       "?format=edges for an edge list, ?format=smi for a SMILES a line, or "
                       "?smiles_column= with the name or number of a table's column of SMILES.%s",
                       (int)MIN(line.size, 80), line.data,
                       span_contains(head, "\n")
                           ? ""
                           : " With curl, use --data-binary @FILE, since -d drops line breaks.");
}

static const upload_format *find_named(const char *name, failure *why) {
    names known = {0};
    const upload_format *found = NULL;
    for (size_t i = 0; i < COUNT_OF(FORMATS); i++) {
        if (!strcmp(FORMATS[i]->name, name)) found = FORMATS[i];
        names_add(&known, FORMATS[i]->name);
    }
    if (!found)
        failure_record(why, FAILURE_INVALID, "invalid_value",
                       "Expected ?format to be one of %s, but found \"%.*s\".",
                       list_names(&known).text, SHORTENED(name, 60));
    names_free(&known);
    return found;
}

const upload_format *format_choose(const spool *body, const import_options *options, failure *why) {
    if (options->format) return find_named(options->format, why);
    span head = body_head(body);
    if (!span_trim(head).size) return &FORMAT_JSON; /* which allows any number of blanks */
    if (!check_not_foreign(head, why)) return NULL;
    for (size_t i = 0; i < COUNT_OF(FORMATS); i++)
        if (FORMATS[i]->recognize && FORMATS[i]->recognize(head, options)) return FORMATS[i];
    refuse_unknown(head, why);
    return NULL;
}
