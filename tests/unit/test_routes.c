/* The route table and the OpenAPI spec say the same. */
#include <ctype.h>
#include <jansson.h>
#include <stdio.h>

#include "server/api/routes.h"
#include "tests/unit/support.h"

static int load_spec(void **state) {
    *state = json_load_file("server/api/openapi.json", JSON_REJECT_DUPLICATES, NULL);
    return !*state;
}

static int free_spec(void **state) {
    json_decref(*state);
    return 0;
}

/* The query parameters' names, between spaces. Each parameter is a reference to a component. */
static void list_parameters(const json_t *spec, const json_t *operation, char *list, size_t size) {
    const json_t *components = json_object_get(json_object_get(spec, "components"), "parameters");
    size_t index;
    const json_t *each;
    *list = '\0';
    json_array_foreach(json_object_get(operation, "parameters"), index, each) {
        const char *key = strrchr(json_string_value(json_object_get(each, "$ref")), '/') + 1;
        const json_t *described = json_object_get(components, key);
        if (strcmp(json_string_value(json_object_get(described, "in")), "query") != 0) continue;
        snprintf(list + strlen(list), size - strlen(list), "%s%s", *list ? " " : "",
                 json_string_value(json_object_get(described, "name")));
    }
}

static void every_route_is_described(void **state) {
    const json_t *paths = json_object_get(*state, "paths");
    for (const http_route *route = ROUTES; route->method; route++) {
        char method[8] = "", parameters[200];
        for (size_t i = 0; route->method[i]; i++) method[i] = (char)tolower(route->method[i]);
        const json_t *operation = json_object_get(json_object_get(paths, route->path), method);
        if (!operation) fail_msg("The spec lacks %s %s", route->method, route->path);
        list_parameters(*state, operation, parameters, sizeof parameters);
        assert_string_equal(parameters, route->query_keys ? route->query_keys : "");
        assert_int_equal(json_object_get(operation, "security") != NULL,
                         route->access == ACCESS_PUBLIC);
    }
}

static void nothing_else_is_described(void **state) {
    size_t described = 0, routed = 0;
    const char *path;
    json_t *item;
    json_object_foreach(json_object_get(*state, "paths"), path, item) {
        described += json_object_size(item) - (json_object_get(item, "parameters") != NULL);
    }
    while (ROUTES[routed].method) routed++;
    assert_int_equal(described, routed);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_route_is_described),
        cmocka_unit_test(nothing_else_is_described),
    };
    return cmocka_run_group_tests(tests, load_spec, free_spec);
}
