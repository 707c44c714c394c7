/* YAML as a tree with positions, its aliases and merge keys already resolved. */
#ifndef TENON_CODEGEN_NODE_H
#define TENON_CODEGEN_NODE_H

#include "codegen/report.h"

typedef enum NodeKind { NODE_NULL, NODE_TEXT, NODE_LIST, NODE_MAPPING } NodeKind;

typedef struct Node {
    NodeKind kind;
    Position at;
    bool is_verbatim; /* `text` stands in the file as it is, on one line, starting at `at` */
    const char *text;
    const struct Node **items; /* a mapping has keys, which are text, and values in turn */
    size_t count;              /* of items, or of pairs */
    size_t expanded_nodes;     /* sizes with every alias written out */
    size_t expanded_bytes;
} Node;

/* A list of the documents in `text`, or NULL after an error. */
const Node *tn_yaml_load(Reader *reader, const char *text, size_t size);

static inline const Node *tn_node_key(const Node *mapping, size_t index) {
    return mapping->items[2 * index];
}

static inline const Node *tn_node_value(const Node *mapping, size_t index) {
    return mapping->items[2 * index + 1];
}

/* Where a list may stand, anything else counts as a list of one. */
static inline size_t tn_node_length(const Node *node) {
    return node->kind == NODE_LIST ? node->count : 1;
}

static inline const Node *tn_node_item(const Node *node, size_t index) {
    return node->kind == NODE_LIST ? node->items[index] : node;
}

/* NULL if the key is absent. */
const Node *tn_node_get(const Node *mapping, const char *key);

/* The functions below return false after an error, which calls the node `what`. */

bool tn_node_expect(Reader *reader, const Node *node, NodeKind kind, const char *what);

/* Expects a mapping whose keys are among the NULL-terminated `keys`. */
bool tn_node_expect_keys(Reader *reader, const Node *node, const char *const *keys,
                         const char *what);

bool tn_node_bool(Reader *reader, const Node *node, const char *what, bool *value);

/* Reads a word or a list of words, setting bit i of `*flags` for `names[i]`. */
bool tn_node_flags(Reader *reader, const Node *node, const char *const *names, const char *what,
                   unsigned *flags);

#endif
