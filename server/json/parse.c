/* While a thread parses, jansson's allocations go through here, to be claimed and recorded.
 *
 * One that is refused must not return NULL. jansson's lexer ignores a failure to grow its token
 * buffer, loses characters, and then fails an assertion: with jansson 2.14, running out of memory
 * at 1 of the 17 allocations for {"meta":{"mass":0.30000000000000004},"nodes":["C"]} aborts the
 * process. Nor can the worst case be claimed beforehand, since a tree takes up to 79 times its
 * text, against 20 for a typical graph. So a refusal leaves the parser by longjmp. That is safe
 * because json_loadb holds no lock and no resource but memory, and every block is recorded here. */
#include "server/json/parse.h"

#include <setjmp.h>

enum { BLOCK_SIZE = 64 << 10, ALIGNMENT = 8, MALLOC_OVERHEAD = 32 };

typedef struct {
    tree_arena *arena;
    bool lasting;   /* every allocation is a block of its own, for json_decref to free */
    buffer dropped; /* void *: those blocks that the parser is done with */
    failure *why;
    jmp_buf escape;
} parse;

static _Thread_local parse *parse_under_way;

static _Noreturn void give_up_for_memory(parse *self) {
    failure_no_memory(self->why);
    longjmp(self->escape, 1);
}

static void *add_block(parse *self, size_t size) {
    tree_arena *arena = self->arena;
    if (!claim_grow(&arena->claim, size + MALLOC_OVERHEAD + sizeof(void *), self->why))
        longjmp(self->escape, 1);
    void *block = buffer_reserve(&arena->blocks, sizeof block) ? malloc(size) : NULL;
    if (!block) give_up_for_memory(self);
    BUFFER_PUSH(&arena->blocks, void *, block);
    return block;
}

static void *allocate(size_t size) {
    parse *self = parse_under_way;
    if (!self) return malloc(size);
    if (self->lasting || size > BLOCK_SIZE / 8) return add_block(self, size);
    tree_arena *arena = self->arena;
    size = roundup(size, ALIGNMENT);
    if (size > (size_t)(arena->end - arena->next)) {
        arena->next = add_block(self, BLOCK_SIZE);
        arena->end = arena->next + BLOCK_SIZE;
    }
    arena->next += size;
    return arena->next - size;
}

static void release(void *block) {
    parse *self = parse_under_way;
    if (!self) {
        free(block);
    } else if (self->lasting) {
        BUFFER_PUSH(&self->dropped, void *, block);
        if (self->dropped.failed) give_up_for_memory(self);
    }
}

__attribute__((constructor)) static void install_allocator(void) {
    json_set_alloc_funcs(allocate, release);
}

static void free_blocks(buffer *blocks) {
    for (size_t i = 0; i < BUFFER_COUNT(blocks, void *); i++) free(BUFFER_ITEMS(blocks, void *)[i]);
    buffer_free(blocks);
}

void tree_arena_free(tree_arena *arena) {
    free_blocks(&arena->blocks);
    claim_release(&arena->claim);
    arena->next = arena->end = NULL;
}

/* What people and other programs write in place of JSON, by the token that jansson stops at. */
static const char *remedy_for_token(span text, const json_error_t *error) {
    size_t position = MIN((size_t)error->position, text.size);
    const char *near = strstr(error->text, "near '");
    span token =
        near ? (span){near + strlen("near '"), strlen(near) - strlen("near '")} : (span){0};
    if (span_starts_with(token, "NaN'") || span_starts_with(token, "Infinity'") ||
        span_starts_with((span){text.data + position, text.size - position}, "Infinity"))
        return "Python writes NaN and Infinity, but JSON has neither. Write null or a string.";
    if (span_starts_with(token, "'")) return "JSON takes double quotes, not single ones.";
    if (span_starts_with(token, "/") || span_starts_with(token, "#"))
        return "JSON has no comments. Remove them.";
    if (span_starts_with(token, "`")) return "Remove the Markdown fence around it.";
    if (span_starts_with(token, "]") || span_starts_with(token, "}") ||
        span_starts_with(token, ","))
        return "Look for a comma too many, or a bracket that does not match.";
    if (span_starts_with(text, "--"))
        return "It looks like a form. Send the file as the body, as curl --data-binary @FILE does.";
    return "Correct it and send it again.";
}

static const char *remedy_for(span text, const json_error_t *error) {
    if (span_starts_with(text, "\xfe\xff") || memchr(text.data, '\0', MIN(text.size, 4)))
        return "The text looks like UTF-16 or binary data. Save it as UTF-8.";
    switch (json_error_code(error)) {
    case json_error_duplicate_key:
        return "One object repeats a key. Keep only one.";
    case json_error_stack_overflow:
        return "It is nested too deeply. Flatten it.";
    case json_error_invalid_utf8:
        return "The text is not UTF-8. Save it as UTF-8.";
    case json_error_numeric_overflow:
        return "The number does not fit in 64 bits. Put it in quotes.";
    case json_error_null_character:
    case json_error_null_byte_in_key:
        return "Text cannot hold the character \\u0000. Remove it.";
    case json_error_premature_end_of_input:
        return "It ends too early. Check that nothing was cut off.";
    default:
        return remedy_for_token(text, error);
    }
}

static json_t *run(parse *self, span text) {
    if (setjmp(self->escape)) {
        parse_under_way = NULL;
        return NULL;
    }
    json_error_t error;
    parse_under_way = self;
    json_t *tree =
        json_loadb(text.data, text.size, JSON_REJECT_DUPLICATES | JSON_DECODE_ANY, &error);
    parse_under_way = NULL;
    if (tree) return tree;
    bool has_nul = json_error_code(&error) == json_error_null_character;
    failure_record(self->why, FAILURE_MALFORMED, "invalid_json", "This is not valid JSON: %s. %s",
                   has_nul ? "null character in a string" : error.text, remedy_for(text, &error));
    self->why->line = MAX(error.line, 1);
    return NULL;
}

json_t *parse_json(span text, work_context *context, size_t *claimed, failure *why) {
    if (span_starts_with(text, BYTE_ORDER_MARK)) text = (span){text.data + 3, text.size - 3};
    if (!text.size) text.data = "";
    tree_arena arena = {.claim = {context}};
    parse self = {.arena = &arena, .lasting = true, .why = why};
    json_t *tree = run(&self, text);
    if (tree) {
        free_blocks(&self.dropped);
        buffer_free(&arena.blocks);
    } else {
        buffer_free(&self.dropped);
        tree_arena_free(&arena);
    }
    *claimed = arena.claim.reserved;
    return tree;
}

const json_t *parse_json_in(tree_arena *arena, span text, failure *why) {
    if (arena->end && BUFFER_COUNT(&arena->blocks, void *) == 1)
        arena->next = arena->end - BLOCK_SIZE;
    else
        tree_arena_free(arena);
    return run(&(parse){.arena = arena, .why = why}, text);
}
