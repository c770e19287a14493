#include "server/service/model_format.h"

#include <inttypes.h>
#include <stdio.h>

#include "core/base/hash.h"
#include "core/base/varint.h"
#include "server/json/kernel.h"
#include "server/json/parse.h"
#include "server/json/read.h"

enum { FORMAT = 1 };

static void digest_of(span body, char text[static MODEL_DIGEST_SIZE + 1]) {
    snprintf(text, MODEL_DIGEST_SIZE + 1, "%016" PRIx64,
             hash_bytes(body.data + MODEL_DIGEST_SIZE, body.size - MODEL_DIGEST_SIZE, 0));
}

void write_classes(json_writer *out, const names *classes) {
    write_begin_list(out);
    for (uint32_t c = 0; c < classes->count; c++) write_string(out, names_text(classes, c));
    write_end_list(out);
}

static void write_head(json_writer *out, const model *trained, const names *classes) {
    const svm *machine = &trained->machine;
    write_begin_object(out);
    write_integer_member(out, "format", FORMAT);
    write_key(out, "kernel");
    write_kernel(out, &trained->spec, CALIBRATIONS_WHOLE);
    write_key(out, "classes");
    write_classes(out, classes);
    write_begin_list_member(out, "group_start");
    write_integer(out, 0);
    for (size_t group = 1; group <= svm_groups(machine); group++)
        write_integer(out, machine->group_start[group]);
    write_end_list(out);
    write_key(out, "weights");
    write_numbers(out, machine->weights, svm_weights_a_row(machine) * machine->row_count);
    write_key(out, "offsets");
    write_numbers(out, machine->offsets, svm_problems(machine));
    write_end_object(out);
}

size_t model_stored_size(const model *trained) {
    enum { NUMBER_BYTES = 24 };
    size_t size = NUMBER_BYTES * svm_weights_a_row(&trained->machine) * trained->machine.row_count;
    for (size_t i = 0; i < trained->supports.count; i++)
        size += graph_list_at(&trained->supports, i).graph->size;
    return size;
}

void write_model(buffer *out, const model *trained, const names *classes) {
    json_writer head = {*out};
    buffer_extend(&head.text, MODEL_DIGEST_SIZE); /* filled in last */
    write_head(&head, trained, classes);
    *out = head.text;
    buffer_append(out, "", 1);
    for (size_t i = 0; i < trained->supports.count; i++) {
        const graph *support = graph_list_at(&trained->supports, i).graph;
        varint_append(out, support->size);
        buffer_append(out, support->packed, support->size);
    }
    if (out->failed || !out->data) return;
    char digest[MODEL_DIGEST_SIZE + 1];
    digest_of(buffer_span(out), digest);
    memcpy(out->data, digest, MODEL_DIGEST_SIZE);
}

static bool is_intact(span body) {
    if (body.size <= MODEL_DIGEST_SIZE) return false;
    char digest[MODEL_DIGEST_SIZE + 1];
    digest_of(body, digest);
    return !memcmp(digest, body.data, MODEL_DIGEST_SIZE);
}

static double number_at(const json_t *head, const char *key, size_t index) {
    return json_number_value(json_array_get(read_member(head, key), index));
}

static bool read_head(const json_t *head, model *trained, names *classes, failure *why) {
    if (json_integer_value(read_member(head, "format")) != FORMAT)
        return failure_set(why, FAILURE_CONFLICT, "model_format",
                           "A newer release stored this model. Upgrade, or train it again.");
    if (!read_kernel(read_member(head, "kernel"), false, &trained->spec, why)) return false;
    const json_t *listed = read_member(head, "classes");
    size_t class_count = json_array_size(listed);
    for (size_t c = 0; c < class_count; c++)
        names_add(classes, json_string_value(json_array_get(listed, c)));

    svm *machine = &trained->machine;
    uint32_t rows = number_at(head, "group_start", MAX(class_count, 1));
    if (classes->failed || !svm_init(machine, class_count, rows)) return failure_no_memory(why);
    for (size_t i = 0; i <= svm_groups(machine); i++)
        machine->group_start[i] = number_at(head, "group_start", i);
    for (size_t i = 0; i < svm_weights_a_row(machine) * rows; i++)
        machine->weights[i] = number_at(head, "weights", i);
    for (size_t i = 0; i < svm_problems(machine); i++)
        machine->offsets[i] = number_at(head, "offsets", i);
    return true;
}

static bool read_supports(const char *at, model *trained, work_context *context, failure *why) {
    size_t count = trained->machine.row_count;
    graph_entry *items = ALLOCATE_ZEROED(graph_entry, count);
    bool unpacked = items;
    for (size_t i = 0; unpacked && i < count; i++) {
        size_t size = varint_read(&at);
        unpacked = (items[i].graph = graph_from_packed((span){at, size}));
        at += size;
    }
    bool read = unpacked ? graph_list_extract(&trained->spec, items, NULL, count,
                                              &trained->supports, context, why)
                         : failure_no_memory(why);
    for (size_t i = 0; items && i < count; i++) graph_release(items[i].graph);
    free(items);
    return read;
}

bool read_model(span body, model *trained, names *classes, work_context *context, failure *why) {
    if (!is_intact(body))
        return failure_set(why, FAILURE_INTERNAL, "model_damaged",
                           "The stored model is damaged. Train it again, or restore a backup.");
    span text = {body.data + MODEL_DIGEST_SIZE, strlen(body.data + MODEL_DIGEST_SIZE)};
    size_t claimed;
    json_t *head = parse_json(text, context, &claimed, why);
    bool read = head && read_head(head, trained, classes, why);
    json_decref(head);
    context_unreserve(context, claimed);
    return read && read_supports(text.data + text.size + 1, trained, context, why);
}
