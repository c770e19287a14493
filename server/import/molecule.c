#include "server/import/molecule.h"

#include <ctype.h>

#include "server/import/lines.h"

static void add_atom(void *closure, const char *label) {
    reader *self = closure;
    if (reader_drops(self, &self->node_label, true)) label = "";
    builder_add_vertex(&self->builder, label, NULL);
}

static void add_bond(void *closure, uint32_t from, uint32_t to, const char *label) {
    reader *self = closure;
    if (reader_drops(self, &self->edge_label, true)) label = "";
    builder_add_edge(&self->builder, from, to, label);
}

static void end_molecule(void *closure, const char *smiles, bool unusual_valence) {
    reader *self = closure;
    warnings_add(&self->warnings, WARNING_UNUSUAL_VALENCE, unusual_valence, smiles);
    warnings_add(&self->warnings, WARNING_NO_SMILES, !smiles && !self->options->skip_smiles, NULL);
    if (smiles) reader_set_smiles(self, smiles);
}

/* RDKit gets the table of atoms and bonds, without the blank lines that editors add, under a blank
 * header. Headers get lost in copying, and some say 3D of a flat drawing, which would cost it the
 * stereochemistry of its wedges. */
static const char *tidy_molfile(span text, buffer *out) {
    enum { HEADER_LINES = 3 };
    span rest = text, line;
    size_t above = 0;
    while (next_line(&rest, &line) && !is_counts_line(line)) above++;
    if (!rest.size) above = HEADER_LINES; /* older files give no version */
    out->size = 0;
    buffer_append(out, "\n\n\n", HEADER_LINES);
    bool is_alias = false; /* the line after "A  " is an atom's alias, which may be blank */
    for (size_t number = 0; next_line(&text, &line); number++) {
        if (number < above || (!span_trim(line).size && !is_alias)) continue;
        is_alias = span_starts_with(line, "A  ");
        buffer_append(out, line.data, line.size);
        buffer_append(out, "\n", 1);
    }
    return terminated(out);
}

bool is_counts_line(span line) {
    line = span_trim(line);
    span version = {span_end(line) - MIN(line.size, 5), MIN(line.size, 5)};
    return line.size > 30 && isdigit((unsigned char)*line.data) &&
           (span_starts_with(version, "V2000") || span_starts_with(version, "V3000"));
}

bool reader_add_molecule(reader *self, molecule_notation notation, span text, failure *why) {
    /* RDKit takes about a kilobyte an atom, which is a byte of SMILES or a line of a molfile. */
    size_t rdkit_bytes = notation == NOTATION_SMILES ? MIN(text.size, MAX_SMILES_BYTES) * 1024
                                                     : MIN(text.size, MAX_MOLFILE_BYTES) * 32;
    if (!builder_claim(&self->builder, rdkit_bytes + text.size))
        return builder_check(&self->builder, why);
    const char *copy = notation == NOTATION_SMILES ? span_copy(span_trim(text), &self->text)
                                                   : tidy_molfile(text, &self->text);
    molecule_visitor visitor = {self, add_atom, add_bond, end_molecule, self->options->skip_smiles};
    return molecule_read(notation, copy, &visitor, why) &&
           reader_expect_vertices(self, builder_vertex_count(&self->builder), why);
}

bool is_molecule(const json_t *value) {
    return !json_object_get(value, "nodes") &&
           (json_object_get(value, "smiles") || json_object_get(value, "molfile"));
}

bool read_molecule(reader *self, const json_t *object, failure *why) {
    bool is_molfile = read_member(object, "molfile") || !json_object_get(object, "smiles");
    const char *key = is_molfile ? "molfile" : "smiles";
    const json_t *text = json_object_get(object, key);
    if (!json_is_string(text))
        return read_mismatch(text, "a molecule as a string", why) || failure_under_key(why, key);
    if (json_is_true(json_object_get(object, "directed")))
        return failure_set(why, FAILURE_INVALID, "invalid_value", "A molecule has no direction.") ||
               failure_under_key(why, "directed");
    if (!reader_add_molecule(self, is_molfile ? NOTATION_MOLFILE : NOTATION_SMILES,
                             (span){json_string_value(text), json_string_length(text)}, why))
        return failure_under_key(why, key);
    return reader_take_common(self, object, why) &&
           reader_take_others(self, object, WORDS(key), true, why);
}
