/*
 * Builds the tree from libyaml's events. Its own loader would do, but knows neither limits, merge
 * keys nor repeated keys.
 */
#include <string.h>
#include <yaml.h>

#include "codegen/limits.h"
#include "codegen/node.h"
#include "tenon/context.h"

typedef struct Loader {
    Reader *reader;
    const char *text;
    yaml_parser_t parser;
    yaml_event_t event; /* the current one */
    Table anchors;
    size_t expanded_nodes;
    size_t expanded_bytes;
} Loader;

static Position position_of(yaml_mark_t mark) {
    return (Position){(unsigned)mark.line + 1, (unsigned)mark.column + 1};
}

static Position position_of_byte(const char *text, size_t offset) {
    Position at = {1, 1};
    for (size_t i = 0; i < offset; i++)
        at = text[i] == '\n' ? (Position){at.line + 1, 1} : (Position){at.line, at.column + 1};
    return at;
}

static bool report_syntax(Loader *loader) {
    const yaml_parser_t *parser = &loader->parser;
    if (parser->error == YAML_READER_ERROR)
        return tn_report_error(loader->reader,
                               position_of_byte(loader->text, parser->problem_offset),
                               "%s; the file must be UTF-8 text", parser->problem);
    Position at = position_of(parser->problem_mark);
    if (parser->context)
        return tn_report_error(loader->reader, at, "%s %s that starts on line %u", parser->problem,
                               parser->context, position_of(parser->context_mark).line);
    return tn_report_error(loader->reader, at, "%s",
                           parser->problem ? parser->problem : "out of memory");
}

static bool advance(Loader *loader) {
    yaml_event_delete(&loader->event);
    return yaml_parser_parse(&loader->parser, &loader->event) || report_syntax(loader);
}

static bool count_expansion(Loader *loader, size_t nodes, size_t bytes) {
    loader->expanded_nodes += nodes;
    loader->expanded_bytes += bytes;
    REQUIRE(loader->reader, position_of(loader->event.start_mark),
            loader->expanded_nodes <= MAX_NODES && loader->expanded_bytes <= MAX_EXPANDED_BYTES,
            "with its aliases written out, the file exceeds the limit of %d values or %d MiB",
            MAX_NODES, MAX_EXPANDED_BYTES >> 20);
    return true;
}

static void append(Loader *loader, Node *node, size_t index, const Node *item) {
    node->items = tn_pool_grow(loader->reader->pool, node->items, index, sizeof(const Node *));
    node->items[index] = item;
}

static bool is_null(const char *plain) {
    return !*plain || !strcmp(plain, "~") || !strcmp(plain, "null") || !strcmp(plain, "Null") ||
           !strcmp(plain, "NULL");
}

static bool load_scalar(Loader *loader, Node *node) {
    const yaml_event_t *event = &loader->event;
    const char *value = (const char *)event->data.scalar.value;
    size_t length = event->data.scalar.length;
    REQUIRE(loader->reader, node->at, length <= MAX_SCALAR_BYTES,
            "this text has %zu bytes; the limit is %d", length, MAX_SCALAR_BYTES);
    REQUIRE(loader->reader, node->at, strlen(value) == length, "this text holds a NUL character");

    bool is_plain = event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    unsigned quote_width = is_plain ? 0 : 1;
    const char *tag = (const char *)event->data.scalar.tag;
    bool is_nothing = tag ? strcmp(tag, YAML_NULL_TAG) == 0 : is_plain && is_null(value);
    node->kind = is_nothing ? NODE_NULL : NODE_TEXT;
    node->is_verbatim =
        event->start_mark.line == event->end_mark.line &&
        event->end_mark.column - event->start_mark.column == length + 2 * quote_width;
    if (node->is_verbatim)
        node->at.column += quote_width;
    while (length > 0 && value[length - 1] == '\n') /* which block scalars end with */
        length--;
    node->text = tn_pool_string(loader->reader->pool, value, length);
    return count_expansion(loader, 0, length);
}

/* NOLINTBEGIN(misc-no-recursion): MAX_NESTING bounds it. */
static bool load_node(Loader *loader, int depth, const Node **loaded);

static bool load_list(Loader *loader, int depth, Node *list) {
    list->kind = NODE_LIST;
    while (advance(loader)) {
        if (loader->event.type == YAML_SEQUENCE_END_EVENT)
            return true;
        const Node *item;
        TN_TRY(load_node(loader, depth + 1, &item));
        append(loader, list, list->count++, item);
    }
    return false;
}

static bool add_pair(Loader *loader, Node *mapping, const Node *key, const Node *value) {
    REQUIRE(loader->reader, key->at, mapping->count < MAX_MAPPING_KEYS,
            "a mapping may have at most %d keys", MAX_MAPPING_KEYS);
    append(loader, mapping, 2 * mapping->count, key);
    append(loader, mapping, 2 * mapping->count + 1, value);
    mapping->count++;
    return true;
}

/* Replaces the `<<` pair by the pairs that it names. Own keys win, then the earliest. */
static bool resolve_merge(Loader *loader, Node *mapping) {
    const Node *sources = tn_node_get(mapping, "<<");
    if (!sources)
        return true;
    const Node own = *mapping;
    mapping->count = 0;
    for (size_t i = 0; i <= tn_node_length(sources); i++) {
        const Node *source = i == 0 ? &own : tn_node_item(sources, i - 1);
        TN_TRY(tn_node_expect(loader->reader, source, NODE_MAPPING, "what '<<' merges"));
        for (size_t pair = 0; pair < source->count; pair++) {
            const Node *key = tn_node_key(source, pair);
            if (strcmp(key->text, "<<") != 0 && !tn_node_get(mapping, key->text))
                TN_TRY(add_pair(loader, mapping, key, tn_node_value(source, pair)));
        }
    }
    return true;
}

static bool load_mapping(Loader *loader, int depth, Node *mapping) {
    mapping->kind = NODE_MAPPING;
    while (advance(loader)) {
        if (loader->event.type == YAML_MAPPING_END_EVENT)
            return resolve_merge(loader, mapping);
        const Node *key, *value;
        TN_TRY(load_node(loader, depth + 1, &key));
        TN_TRY(tn_node_expect(loader->reader, key, NODE_TEXT, "a key"));
        const Node *earlier = tn_node_get(mapping, key->text);
        REQUIRE(loader->reader, key->at, !earlier,
                "repeated key '%s', which already has a value on line %u; remove one, or start a "
                "new item with '- '",
                key->text, earlier->at.line);
        TN_TRY(advance(loader) && load_node(loader, depth + 1, &value));
        TN_TRY(add_pair(loader, mapping, key, value));
    }
    return false;
}

/* An anchor is known only once its node is complete, so the tree has no cycles. */
static bool load_alias(Loader *loader, const Node **loaded) {
    const char *name = (const char *)loader->event.data.alias.anchor;
    *loaded = tn_table_get(&loader->anchors, name);
    REQUIRE(loader->reader, position_of(loader->event.start_mark), *loaded,
            "alias '*%s' has no complete anchor '&%s' before it", name, name);
    return count_expansion(loader, (*loaded)->expanded_nodes, (*loaded)->expanded_bytes);
}

static bool load_node(Loader *loader, int depth, const Node **loaded) {
    const yaml_event_t *event = &loader->event;
    if (event->type == YAML_ALIAS_EVENT)
        return load_alias(loader, loaded);

    Pool *pool = loader->reader->pool;
    Node *node = tn_pool_array(pool, 1, sizeof *node);
    node->at = position_of(event->start_mark);
    REQUIRE(loader->reader, node->at, depth <= MAX_NESTING, "nested deeper than the limit of %d",
            MAX_NESTING);

    /* Scalars, lists and mappings all begin with an anchor and a tag. */
    const char *tag = (const char *)event->data.scalar.tag;
    const char *anchor = (const char *)event->data.scalar.anchor;
    REQUIRE(loader->reader, node->at, !tag || strstr(tag, "tag:yaml.org,2002:") == tag,
            "tag '%s' is not supported", tag);
    if (anchor)
        anchor = tn_pool_string(pool, anchor, strlen(anchor));

    size_t nodes_before = loader->expanded_nodes, bytes_before = loader->expanded_bytes;
    TN_TRY(count_expansion(loader, 1, 0));
    if (event->type == YAML_SCALAR_EVENT)
        TN_TRY(load_scalar(loader, node));
    else if (event->type == YAML_SEQUENCE_START_EVENT)
        TN_TRY(load_list(loader, depth, node));
    else
        TN_TRY(load_mapping(loader, depth, node));
    node->expanded_nodes = loader->expanded_nodes - nodes_before;
    node->expanded_bytes = loader->expanded_bytes - bytes_before;
    if (anchor)
        tn_table_put(pool, &loader->anchors, anchor, node);
    *loaded = node;
    return true;
}
/* NOLINTEND(misc-no-recursion) */

static bool load_documents(Loader *loader, Node *documents) {
    while (advance(loader)) {
        if (loader->event.type == YAML_STREAM_END_EVENT)
            return true;
        if (loader->event.type == YAML_DOCUMENT_START_EVENT) {
            const Node *root;
            TN_TRY(advance(loader) && load_node(loader, 1, &root));
            append(loader, documents, documents->count++, root);
        }
    }
    return false;
}

/* At least the number of "%TAG" directives, in UTF-8 or UTF-16. */
static size_t count_tag_directives(const char *text, size_t size) {
    size_t count = 0;
    for (size_t i = 0; i + 2 < size; i++)
        count += text[i] == '%' && text[i + 1 + !text[i + 1]] == 'T';
    return count;
}

const Node *tn_yaml_load(Reader *reader, const char *text, size_t size) {
    Node *documents = tn_pool_array(reader->pool, 1, sizeof *documents);
    *documents = (Node){.kind = NODE_LIST, .at = {1, 1}};
    if (size > MAX_FILE_BYTES) {
        tn_report_error(reader, documents->at, "the file is larger than the limit of %d MiB",
                        MAX_FILE_BYTES >> 20);
        return NULL;
    }
    if (count_tag_directives(text, size) > MAX_TAG_DIRECTIVES) {
        tn_report_error(reader, documents->at,
                        "the file has more %%TAG directives than the limit of %d",
                        MAX_TAG_DIRECTIVES);
        return NULL;
    }
    Loader loader = {.reader = reader, .text = text};
    bool ok = yaml_parser_initialize(&loader.parser) || report_syntax(&loader);
    if (ok) {
        yaml_parser_set_input_string(&loader.parser, (const unsigned char *)text, size);
        ok = load_documents(&loader, documents);
    }
    yaml_event_delete(&loader.event);
    yaml_parser_delete(&loader.parser);
    return ok ? documents : NULL;
}
