#include "server/service/model_format.h"

#include <inttypes.h>
#include <stdio.h>

#include "core/base/hash.h"
#include "core/base/varint.h"
#include "server/json/kernel.h"
#include "server/json/parse.h"
#include "server/json/read.h"

enum { FORMAT = 2 };

static void digest_of(span body, char text[static MODEL_DIGEST_SIZE + 1]) {
    snprintf(text, MODEL_DIGEST_SIZE + 1, "%016" PRIx64,
             hash_bytes(body.data + MODEL_DIGEST_SIZE, body.size - MODEL_DIGEST_SIZE, 0));
}

void write_classes(json_writer *out, const names *classes) {
    write_begin_list(out);
    for (uint32_t c = 0; c < classes->count; c++) write_string(out, names_text(classes, c));
    write_end_list(out);
}

static void write_machine(json_writer *out, const svm *machine) {
    const support *supports = BUFFER_ITEMS(&machine->supports, support);
    size_t count = BUFFER_COUNT(&machine->supports, support);
    write_begin_list_member(out, "rows");
    for (size_t i = 0; i < count; i++) write_integer(out, supports[i].row);
    write_end_list(out);
    write_begin_list_member(out, "weights");
    for (size_t i = 0; i < count; i++) write_number(out, supports[i].weight);
    write_end_list(out);
    write_begin_list_member(out, "run_ends");
    for (size_t i = 0; i < BUFFER_COUNT(&machine->run_ends, size_t); i++)
        write_integer(out, (int64_t)BUFFER_ITEMS(&machine->run_ends, size_t)[i]);
    write_end_list(out);
    write_key(out, "offsets");
    write_numbers(out, BUFFER_ITEMS(&machine->offsets, double), svm_problems(machine->class_count));
}

static void write_head(json_writer *out, const model *trained, const names *classes) {
    const kernel_sum *sum = &trained->kernel;
    write_begin_object(out);
    write_integer_member(out, "format", FORMAT);
    write_begin_list_member(out, "kernels");
    for (size_t t = 0; t < sum->count; t++) write_kernel(out, &sum->specs[t], CALIBRATIONS_WHOLE);
    write_end_list(out);
    write_key(out, "scales");
    write_numbers(out, sum->scales, sum->count);
    write_key(out, "classes");
    write_classes(out, classes);
    write_key(out, "targets");
    write_numbers(out, trained->truth.values, trained->truth.count);
    write_key(out, "sigmoid");
    write_numbers(out, (double[]){trained->calibration.slope, trained->calibration.prior}, 2);
    write_number_member(out, "least_similarity", trained->least_similarity);
    write_machine(out, &trained->machine);
    write_end_object(out);
}

size_t model_stored_size(const model *trained) {
    enum { NUMBER_BYTES = 32 };
    size_t size = NUMBER_BYTES * BUFFER_COUNT(&trained->machine.supports, support);
    for (size_t i = 0; i < trained->truth.count; i++)
        size += NUMBER_BYTES + term_lists_graph(&trained->graphs, i)->size;
    return size;
}

void write_model(buffer *out, const model *trained, const names *classes) {
    json_writer head = {*out};
    buffer_extend(&head.text, MODEL_DIGEST_SIZE); /* filled in last */
    write_head(&head, trained, classes);
    *out = head.text;
    buffer_append(out, "", 1);
    for (size_t i = 0; i < trained->truth.count; i++) {
        const graph *each = term_lists_graph(&trained->graphs, i);
        varint_append(out, each->size);
        buffer_append(out, each->packed, each->size);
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

static bool read_term(const json_t *written, double scale, kernel_sum *sum, failure *why) {
    sum->scales[sum->count] = scale;
    return read_kernel(written, false, &sum->specs[sum->count++], why);
}

/* A group's weights in its problem against another. */
static void read_group_run(const json_t *head, size_t group, size_t other, svm *machine) {
    size_t graphs = number_at(head, "group_start", verdict_size(machine->class_count));
    size_t first_weight = (other - (other > group)) * graphs;
    size_t end = number_at(head, "group_start", group + 1);
    for (uint32_t row = number_at(head, "group_start", group); row < end; row++)
        BUFFER_PUSH(&machine->supports, support,
                    {row, number_at(head, "weights", first_weight + row)});
    svm_end_run(machine);
}

static bool read_format_1(const json_t *head, model *trained, failure *why) {
    svm *machine = &trained->machine;
    for (size_t a = 0; a < machine->class_count; a++)
        for (size_t b = a + 1; b < machine->class_count; b++) {
            read_group_run(head, a, b, machine);
            read_group_run(head, b, a, machine);
        }
    if (!machine->class_count) {
        read_group_run(head, 0, 0, machine);
        svm_end_run(machine);
    }
    trained->truth.count = number_at(head, "group_start", verdict_size(machine->class_count));
    return read_term(read_member(head, "kernel"), 1, &trained->kernel, why);
}

static bool read_format_2(const json_t *head, model *trained, failure *why) {
    svm *machine = &trained->machine;
    for (size_t run = 0, i = 0; run < RUNS_A_PROBLEM * svm_problems(machine->class_count); run++) {
        for (size_t end = number_at(head, "run_ends", run); i < end; i++)
            BUFFER_PUSH(&machine->supports, support,
                        {number_at(head, "rows", i), number_at(head, "weights", i)});
        svm_end_run(machine);
    }
    trained->calibration = (sigmoid){number_at(head, "sigmoid", 0), number_at(head, "sigmoid", 1)};
    trained->least_similarity = json_number_value(read_member(head, "least_similarity"));

    size_t count = json_array_size(read_member(head, "targets"));
    trained->truth = (targets){count, machine->class_count, ALLOCATE(double, count)};
    if (!trained->truth.values) return failure_no_memory(why);
    for (size_t i = 0; i < count; i++) trained->truth.values[i] = number_at(head, "targets", i);

    const json_t *kernels = read_member(head, "kernels");
    for (size_t t = 0; t < json_array_size(kernels); t++)
        if (!read_term(json_array_get(kernels, t), number_at(head, "scales", t), &trained->kernel,
                       why))
            return false;
    return true;
}

static bool read_head(const json_t *head, model *trained, names *classes, failure *why) {
    int64_t format = json_integer_value(read_member(head, "format"));
    if (format > FORMAT)
        return failure_set(why, FAILURE_CONFLICT, "model_format",
                           "A newer release stored this model. Upgrade, or train it again.");
    const json_t *listed = read_member(head, "classes");
    svm *machine = &trained->machine;
    machine->class_count = json_array_size(listed);
    for (size_t c = 0; c < machine->class_count; c++)
        names_add(classes, json_string_value(json_array_get(listed, c)));
    for (size_t i = 0; i < svm_problems(machine->class_count); i++)
        BUFFER_PUSH(&machine->offsets, double, number_at(head, "offsets", i));
    return (format == 1 ? read_format_1 : read_format_2)(head, trained, why) &&
           (!(classes->failed || svm_failed(machine)) || failure_no_memory(why));
}

static bool read_graphs(const char *at, model *trained, work_context *context, failure *why) {
    size_t count = trained->truth.count;
    graph_entry *items = ALLOCATE_ZEROED(graph_entry, count);
    bool read = items;
    for (size_t i = 0; read && i < count; i++) {
        size_t size = varint_read(&at);
        read = (items[i].graph = graph_from_packed((span){at, size}));
        at += size;
    }
    if (!read) failure_no_memory(why);
    for (size_t t = 0; read && t < trained->kernel.count; t++)
        read = graph_list_extract(&trained->kernel.specs[t], items, NULL, count,
                                  &trained->graphs.of_term[t], context, why);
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
    return read && read_graphs(text.data + text.size + 1, trained, context, why) &&
           (!model_knows_graphs(trained) || model_prepare(trained, context, why));
}
