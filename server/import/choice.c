#include "server/import/choice.h"

#include "core/base/text.h"

static const struct {
    const char *option, *code, *owner, *noun, *alternatives;
    unsigned most_names;
    warning_kind found;      /* holds the names that were met */
    warning_kind lacking;    /* counts the places where a name was looked for in vain */
    warning_kind candidates; /* holds the attributes that were there instead */
} PARTS[] = {
    [PART_NODE_LABEL] = {"node_label", "node_label_needed", "node", "label",
                         " (several go between commas), or use node_label=degree or "
                         "node_label=none. Measurements go in node_attributes",
                         MAX_SUBJECTS, SEEN_NODE_LABEL, SEEN_LABEL_CANDIDATES,
                         SEEN_LABEL_CANDIDATES},
    [PART_EDGE_LABEL] = {"edge_label", "edge_label_needed", "edge", "label",
                         ", or use edge_label=none", MAX_SUBJECTS, SEEN_EDGE_LABEL,
                         WARNING_EDGE_ATTRIBUTES, WARNING_EDGE_ATTRIBUTES},
    [PART_NODE_ATTRIBUTES] = {"node_attributes", "node_attributes_needed", "node", "measurements",
                              " (several go between commas), or use node_attributes=none",
                              MAX_SUBJECTS, SEEN_NODE_ATTRIBUTES, WARNING_UNMEASURED_VERTICES,
                              WARNING_NODE_ATTRIBUTES},
    [PART_EDGE_WEIGHT] = {"edge_weight", "edge_weight_needed", "edge", "weight",
                          ", or use edge_weight=none", 1, SEEN_EDGE_WEIGHT,
                          WARNING_UNWEIGHTED_EDGES, WARNING_EDGE_ATTRIBUTES},
};

const char *choice_option(graph_part part) { return PARTS[part].option; }

static bool wrong_number_of_names(graph_part part, failure *why) {
    if (PARTS[part].most_names == 1)
        return failure_set(why, FAILURE_INVALID, "invalid_value",
                           "Expected %s to name one attribute.", PARTS[part].option);
    return failure_set(why, FAILURE_INVALID, "invalid_value",
                       "Expected %s to name 1 to %u attributes, between commas.",
                       PARTS[part].option, PARTS[part].most_names);
}

bool choice_parse(attribute_choice *self, graph_part part, const char *text, buffer *scratch,
                  failure *why) {
    *self = (attribute_choice){part};
    if (!text) return true;
    self->source = !strcmp(text, "none")                                ? CHOICE_NONE
                   : !strcmp(text, "degree") && part == PART_NODE_LABEL ? CHOICE_DEGREE
                                                                        : CHOICE_NAMED;
    for (bool more = self->source == CHOICE_NAMED; more; more = *text++) {
        text += strspn(text, " ");
        size_t length = strcspn(text, ",");
        if (!length || self->attributes.count == PARTS[part].most_names)
            return wrong_number_of_names(part, why);
        scratch->size = 0;
        buffer_format(scratch, "%.*s%c", (int)length, text, '\0');
        if (scratch->failed || names_add(&self->attributes, scratch->data) == NAMES_ABSENT)
            return failure_no_memory(why);
        text += length;
    }
    return true;
}

void choice_note_found(const attribute_choice *self, warning_set *seen, const char *attribute) {
    warnings_add(seen, PARTS[self->part].found, 1, attribute);
}

bool choice_check_found(const attribute_choice *self, const warning_set *seen, failure *why) {
    warning_kind found = PARTS[self->part].found;
    if (!seen->counts[found] && !seen->counts[PARTS[self->part].lacking]) return true;
    for (uint32_t i = 0; i < self->attributes.count; i++) {
        const char *name = names_text(&self->attributes, i);
        if (names_find(&seen->subjects[found], name) == NAMES_ABSENT)
            return failure_no_attribute(why, self, name,
                                        &seen->subjects[PARTS[self->part].candidates]);
    }
    return true;
}

bool failure_no_attribute(failure *why, const attribute_choice *choice, const char *missing,
                          const names *candidates) {
    graph_part part = choice->part;
    const char *example = candidates->count ? names_text(candidates, 0) : "ATTRIBUTE";
    return failure_set(
        why, FAILURE_INVALID, PARTS[part].code,
        "No %s has the attribute \"%.*s\". They have %s. Name the %s with ?%s=%.*s%s.",
        PARTS[part].owner, SHORTENED(missing, 60),
        candidates->count ? list_names(candidates).text : "no others", PARTS[part].noun,
        PARTS[part].option, SHORTENED(example, 60), PARTS[part].alternatives);
}
