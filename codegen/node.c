/* Reads typed values out of the YAML tree. */
#include "codegen/node.h"

#include <string.h>
#include <strings.h>

#include "tenon/context.h"

const Node *tn_node_get(const Node *mapping, const char *key) {
    for (size_t i = 0; i < mapping->count; i++)
        if (strcmp(tn_node_key(mapping, i)->text, key) == 0)
            return tn_node_value(mapping, i);
    return NULL;
}

bool tn_node_expect(Reader *reader, const Node *node, NodeKind kind, const char *what) {
    static const char *const kinds[] = {"nothing", "text", "a list", "a mapping"};
    REQUIRE(reader, node->at, node->kind == kind, "%s must be %s, but is %s", what, kinds[kind],
            node->kind == NODE_NULL ? "empty" : kinds[node->kind]);
    return true;
}

bool tn_node_expect_keys(Reader *reader, const Node *node, const char *const *keys,
                         const char *what) {
    TN_TRY(tn_node_expect(reader, node, NODE_MAPPING, what));
    for (size_t i = 0; i < node->count; i++) {
        const Node *key = tn_node_key(node, i);
        TN_TRY(tn_choose(reader, key->at, "key", key->text, keys) >= 0);
    }
    return true;
}

bool tn_node_bool(Reader *reader, const Node *node, const char *what, bool *value) {
    static const char *const spellings[] = {"false", "true", "no", "yes", "off", "on"};
    for (size_t i = 0; node->kind == NODE_TEXT && i < TN_COUNT(spellings); i++) {
        if (strcasecmp(node->text, spellings[i]) == 0) {
            *value = i % 2;
            return true;
        }
    }
    return tn_report_error(reader, node->at, "%s must be true or false", what);
}

bool tn_node_flags(Reader *reader, const Node *node, const char *const *names, const char *what,
                   unsigned *flags) {
    for (size_t i = 0; i < tn_node_length(node); i++) {
        const Node *item = tn_node_item(node, i);
        TN_TRY(tn_node_expect(reader, item, NODE_TEXT, what));
        int bit = tn_choose(reader, item->at, what, item->text, names);
        TN_TRY(bit >= 0);
        *flags |= 1U << bit;
    }
    return true;
}
