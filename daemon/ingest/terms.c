#include "daemon/ingest/terms.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define PUNCTUATION "<>(){}[],:*&"
#define LAMBDA "{lambda("
#define MAX_DEPTH 64

static const char operation_words[] = " fn func functor kernel op ops ";
static const char data_type_words[] =
    " bf bfloat bhalf bool char complex double float fp half int long short type uint ";
static const char plumbing_words[] =
    " array calculator config default empty iterator metadata sequence traits tuple"
    " void wrapper ";

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static enum term_role guess_role(struct piece name)
{
    if (!isalpha((unsigned char)*name.start) && *name.start != '_')
        return TERM_VALUE;
    if (words_include(name, plumbing_words))
        return TERM_PLUMBING;
    if (words_include(name, operation_words))
        return TERM_OPERATION;
    if (words_include(name, data_type_words))
        return TERM_DATA_TYPE;
    return starts_with(name.start, "true") || starts_with(name.start, "false") ? TERM_VALUE
                                                                               : TERM_CLASS;
}

static int add_term(struct terms *terms, struct piece name, int parent)
{
    if (terms->count == TERMS_MAX)
        return TERMS_NONE;
    terms->items[terms->count] = (struct term){name, guess_role(name), parent};
    return terms->count++;
}

/* Within parentheses, < and > may be comparisons. */
static const char *skip_group(const char *at)
{
    ptrdiff_t round = 0;
    ptrdiff_t angle = 0;

    do {
        if (strchr("({[", *at))
            round++;
        else if (strchr(")}]", *at))
            round--;
        else if (round == 0)
            angle += (*at == '<') - (*at == '>');
    } while (*++at && (round > 0 || angle > 0));
    return at;
}

/* The function is the last identifier before the parameters; a result and scopes come before. */
static void find_function(struct terms *terms, const char *name)
{
    for (const char *at = name, *end; *at; at = end) {
        size_t length = strcspn(at, PUNCTUATION " ");

        if (length > 0) {
            terms->function = (struct piece){at, length};
            terms->arguments.length = 0;
            end = at + length;
        } else if (strchr("<({[", *at)) {
            end = skip_group(at);
            if (*at == '<')
                terms->arguments = (struct piece){at, (size_t)(end - at)};
            else if (*at == '(' && at > name && at[-1] != ' ' && *end != ':')
                return;
        } else {
            end = at + 1;
        }
    }
}

/* Takes `unsigned int` as one name, and `float const` as `float`. */
static struct piece take_name(const char **at)
{
    struct piece name = {*at, strcspn(*at, PUNCTUATION)};
    const char *qualifier = memmem(name.start, name.length, " const", strlen(" const"));

    *at += name.length;
    if (qualifier)
        name.length = (size_t)(qualifier - name.start);
    return name;
}

/* As in std::plus<float>, whose name does not give it away. */
static void note_simple_functor(struct terms *terms, int template)
{
    int arguments = 0;

    if (template == TERMS_NONE || terms->items[template].role != TERM_CLASS)
        return;
    for (int i = template + 1; i < terms->count; i++)
        arguments += terms->items[i].parent == template;
    if (arguments == 1 && terms->items[template + 1].role == TERM_DATA_TYPE)
        terms->items[template].role = TERM_OPERATION;
}

/* A lambda's first parameter tells which instance of a function that dispatches on type it is. */
static const char *parse_lambda(struct terms *terms, const char *lambda, int owner, int parent)
{
    const char *at = lambda + strlen(LAMBDA);
    struct piece name = take_name(&at);

    while (starts_with(at, "::")) {
        at += 2;
        name = take_name(&at);
    }
    if (owner != TERMS_NONE)
        terms->items[owner].role = TERM_OPERATION;
    if (name.length > 0 && guess_role(name) == TERM_DATA_TYPE)
        add_term(terms, name, parent);
    return skip_group(lambda);
}

static void parse_arguments(struct terms *terms)
{
    const char *at = terms->arguments.start + 1;
    const char *end = terms->arguments.start + terms->arguments.length;
    int parents[MAX_DEPTH] = {TERMS_NONE};
    int depth = 0;
    int last = TERMS_NONE;

    while (at < end && depth + 1 < MAX_DEPTH && terms->count < TERMS_MAX) {
        if (starts_with(at, LAMBDA)) {
            at = parse_lambda(terms, at, last, parents[depth]);
        } else if (strchr("({[", *at) && at[-1] != '&') {
            /* Parameters, or a cast; after & it would be a function, which is worth having. */
            at = skip_group(at);
        } else if (strchr(PUNCTUATION " ", *at)) {
            if (*at == '<')
                parents[++depth] = last;
            else if (*at == '>' && depth > 0)
                note_simple_functor(terms, last = parents[depth--]);
            if (strchr("<,", *at++))
                last = TERMS_NONE;
        } else {
            struct piece name = take_name(&at);
            bool is_scope = starts_with(at, "::") && !starts_with(at, "::" LAMBDA);

            /* What follows the argument's own name is a member or a qualifier. */
            if (!is_scope && last == TERMS_NONE)
                last = add_term(terms, name, parents[depth]);
        }
    }
}

/* Whether digits in a mangled name are a length, and not a literal, a width or a reference. */
static bool is_length(const char *digits)
{
    return !strchr("AFST", digits[-1]) &&
           !(digits[-2] == 'L' && islower((unsigned char)digits[-1]));
}

/* Compilers extend the mangling faster than demanglers follow, but identifiers still stand out:
 * each comes after its length, and a scope is followed at once by the next. */
static void parse_mangled(struct terms *terms, const char *name)
{
    const char *end = name + strlen(name);
    bool has_function = false;
    bool in_scope = false;

    for (const char *at = name; (at = strpbrk(at, "123456789"));) {
        char *start;
        size_t length = strtoul(at, &start, 10);
        bool is_name = (in_scope || is_length(at)) && length <= (size_t)(end - start) &&
                       !words_splits_character(start + length);

        at = is_name ? start + length : start;
        in_scope = is_name && isdigit((unsigned char)*at);
        if (!is_name || in_scope)
            continue;
        if (has_function)
            add_term(terms, (struct piece){start, length}, TERMS_NONE);
        else
            terms->function = (struct piece){start, length};
        has_function = true;
    }
}

/* A term comes after its parent, so one pass backwards reaches every ancestor. */
static void note_adapters(struct terms *terms)
{
    bool holds_operation[TERMS_MAX] = {false};

    for (int i = terms->count - 1; i >= 0; i--) {
        struct term *term = &terms->items[i];

        if (term->parent != TERMS_NONE && (holds_operation[i] || term->role == TERM_OPERATION))
            holds_operation[term->parent] = true;
        if (holds_operation[i] && term->role == TERM_OPERATION)
            term->role = TERM_ADAPTER;
    }
}

void terms_parse(struct terms *terms, const char *name)
{
    terms->function = (struct piece){name, strlen(name)};
    terms->arguments = (struct piece){name, 0};
    terms->count = 0;
    if (starts_with(name, "_Z"))
        parse_mangled(terms, name);
    else if (strpbrk(name, "<(:"))
        find_function(terms, name);
    if (terms->arguments.length > 0)
        parse_arguments(terms);
    note_adapters(terms);
}
