/*
 * expression = operand { ("||" | "^^" | "&&") operand }
 * operand    = { "!" } ( "(" expression ")" | test )
 * test       = field [ "&" number ] [ comparison value | [ "not" ] "in" set ]
 * set        = "{" member { [ "," ] member } "}"
 * member     = value [ ".." value ]
 */
#include "dataplane/dissect/filter_program.h"
#include "dataplane/dissect/filter_scan.h"
#include <arpa/inet.h>

struct parser {
	struct filter_scanner scanner;
	struct filter *filter;
	const struct lid_names *names;
	unsigned nesting;
	GError **error;
};

#define fail(parser, ...) filter_scan_error(&(parser)->scanner, (parser)->error, __VA_ARGS__)

static bool take(struct parser *parser, enum filter_token token)
{
	return filter_scan_accept(&parser->scanner, token);
}

static bool expected(struct parser *parser, const char *what)
{
	char first = *parser->scanner.start;

	if (parser->scanner.token == TOKEN_STRAY && (first == '"' || first == '\''))
		return fail(parser, "this quote is not closed");
	if (parser->scanner.token == TOKEN_STRAY && (first == '=' || first == '|'))
		return fail(parser, "'%c' is no operator; did you mean '%c%c'?", first, first,
			    first);
	return fail(parser, "expected %s", what);
}

static void add_step(struct parser *parser, struct filter_step step)
{
	g_array_append_val(parser->filter->steps, step);
}

static void add_range(struct parser *parser, uint32_t low, uint32_t high)
{
	g_array_append_vals(parser->filter->ranges, &(struct filter_range){ low, high, 0 }, 1);
}

static bool read_number(const char *text, guint64 *number)
{
	bool hexadecimal = g_ascii_strncasecmp(text, "0x", 2) == 0;

	return g_ascii_string_to_unsigned(hexadecimal ? text + 2 : text, hexadecimal ? 16 : 10, 0,
					  G_MAXUINT64, number, NULL);
}

static bool add_node(struct parser *parser, const char *name)
{
	g_autoptr(GArray) lids = g_array_new(false, false, sizeof(uint32_t));
	g_autoptr(GError) cause = NULL;
	be32_t address;

	if (inet_pton(AF_INET, name, &address) == 1) {
		add_range(parser, be32toh(address), be32toh(address));
		return true;
	}
	if (!parser->names || !parser->names->resolve)
		return fail(parser, "'%s' is no LID, and nodes' names are not known here", name);
	if (!parser->names->resolve(parser->names->context, name, lids, &cause))
		return fail(parser, "%s", cause->message);
	for (unsigned i = 0; i < lids->len; i++)
		add_range(parser, g_array_index(lids, uint32_t, i),
			  g_array_index(lids, uint32_t, i));
	return lids->len || fail(parser, "%s has no LID yet; filter by number instead", name);
}

/* Adds a range for each value that the current token stands for. */
static bool add_values(struct parser *parser, const struct filter_field *field)
{
	if (parser->scanner.token != TOKEN_WORD && parser->scanner.token != TOKEN_QUOTED)
		return expected(parser, "a value");

	g_autofree char *text = filter_scan_text(&parser->scanner);
	g_autoptr(GString) advice = g_string_new(NULL);
	guint64 number = 0;
	bool is_number = parser->scanner.token == TOKEN_WORD && read_number(text, &number);

	if (is_number && number <= field->max) {
		add_range(parser, (uint32_t)number, (uint32_t)number);
		return true;
	}
	/* A number that is far too large for a LID is a GUID. */
	if (field->values == FILTER_LIDS && (!is_number || number > UINT32_MAX))
		return add_node(parser, text);
	if (is_number)
		return fail(parser, "%s is at most %u", field->name, field->max);
	return filter_field_lookup(field, text, parser->filter->ranges, advice) ||
	       fail(parser, "'%s' is no value of %s; %s", text, field->name, advice->str);
}

static bool parse_values(struct parser *parser, const struct filter_field *field)
{
	return add_values(parser, field) && take(parser, parser->scanner.token);
}

/* For a mask, an order or an end of a range. */
static bool parse_one_value(struct parser *parser, const struct filter_field *field,
			    uint32_t *value)
{
	GArray *ranges = parser->filter->ranges;
	unsigned first = ranges->len;

	if (!add_values(parser, field))
		return false;
	if (ranges->len > first + 1)
		return fail(parser, "this stands for %u values, and only one fits here",
			    ranges->len - first);
	*value = g_array_index(ranges, struct filter_range, first).low;
	g_array_set_size(ranges, first);
	return take(parser, parser->scanner.token);
}

static bool parse_member(struct parser *parser, const struct filter_field *field)
{
	struct filter_scanner start = parser->scanner, ahead = start;
	uint32_t low = 0, high = 0;

	filter_scan(&ahead);
	if (ahead.token != TOKEN_RANGE)
		return parse_values(parser, field);
	if (!parse_one_value(parser, field, &low) || !take(parser, TOKEN_RANGE) ||
	    !parse_one_value(parser, field, &high))
		return false;
	add_range(parser, low, high);
	return low <= high || filter_scan_error(&start, parser->error, "this range runs backwards");
}

static bool parse_set(struct parser *parser, const struct filter_field *field)
{
	if (!take(parser, TOKEN_IN))
		return expected(parser, "'in'");
	if (!take(parser, TOKEN_OPEN_SET))
		return expected(parser, "a set, such as {1, 4..7}");
	while (parse_member(parser, field)) {
		if (take(parser, TOKEN_CLOSE_SET))
			return true;
		if (!take(parser, TOKEN_COMMA) && parser->scanner.token != TOKEN_WORD &&
		    parser->scanner.token != TOKEN_QUOTED)
			return expected(parser, "',' or '}'");
	}
	return false;
}

/* Nothing is below 0 or above 255.255.255.255, so those get no range. */
static bool parse_order(struct parser *parser, const struct filter_field *field)
{
	enum filter_token order = parser->scanner.token;
	uint32_t bound = 0;

	if (!take(parser, order) || !parse_one_value(parser, field, &bound))
		return false;
	if (order == TOKEN_GE || (order == TOKEN_GT && bound < UINT32_MAX))
		add_range(parser, bound + (order == TOKEN_GT), UINT32_MAX);
	else if (order == TOKEN_LE || (order == TOKEN_LT && bound > 0))
		add_range(parser, 0, bound - (order == TOKEN_LT));
	return true;
}

static bool is_comparison(enum filter_token token)
{
	return token >= TOKEN_NOT && token <= TOKEN_IN;
}

static bool parse_comparison(struct parser *parser, struct filter_step *step)
{
	enum filter_token token = parser->scanner.token;

	step->action = token == TOKEN_NE || token == TOKEN_NOT ? FILTER_OUTSIDE : FILTER_INSIDE;
	if (take(parser, TOKEN_EQ) || take(parser, TOKEN_NE))
		return parse_values(parser, step->field);
	if (take(parser, TOKEN_NOT) || token == TOKEN_IN)
		return parse_set(parser, step->field);
	return parse_order(parser, step->field);
}

/* What follows a field's name. A mask alone asks for any of its bits. */
static bool parse_condition(struct parser *parser, struct filter_step *step)
{
	if (!is_comparison(parser->scanner.token) && parser->scanner.token != TOKEN_MASK)
		return true;
	if (!step->field->read[0])
		return fail(parser, "%s is a protocol and has no value; write it alone",
			    step->field->name);
	if (take(parser, TOKEN_MASK) && !parse_one_value(parser, step->field, &step->mask))
		return false;
	if (is_comparison(parser->scanner.token))
		return parse_comparison(parser, step);
	step->action = FILTER_INSIDE;
	add_range(parser, 1, UINT32_MAX);
	return true;
}

static bool parse_test(struct parser *parser)
{
	if (parser->scanner.token != TOKEN_WORD)
		return expected(parser, "a field, a protocol or '('");

	g_autofree char *name = filter_scan_text(&parser->scanner);
	g_autoptr(GString) advice = g_string_new(NULL);
	struct filter_step step = {
		.action = FILTER_PRESENT,
		.field = filter_field_find(name, advice),
		.mask = UINT32_MAX,
		.first_range = parser->filter->ranges->len,
	};

	if (!step.field)
		return fail(parser, "there is no field '%s'; %s", name, advice->str);
	if (!take(parser, TOKEN_WORD) || !parse_condition(parser, &step))
		return false;
	step.range_count = parser->filter->ranges->len - step.first_range;
	add_step(parser, step);
	return true;
}

static bool parse_expression(struct parser *parser, enum filter_action loosest);

static bool parse_group(struct parser *parser)
{
	if (++parser->nesting > FILTER_NESTING_MAX)
		return fail(parser, "parentheses nest at most %d deep", FILTER_NESTING_MAX);
	if (!take(parser, TOKEN_OPEN) || !parse_expression(parser, FILTER_OR))
		return false;
	parser->nesting--;
	return take(parser, TOKEN_CLOSE) || expected(parser, "an operator or ')'");
}

static bool parse_operand(struct parser *parser)
{
	bool negated = false;

	while (take(parser, TOKEN_NOT))
		negated = !negated;
	if (!(parser->scanner.token == TOKEN_OPEN ? parse_group(parser) : parse_test(parser)))
		return false;
	if (negated)
		add_step(parser, (struct filter_step){ .action = FILTER_NOT });
	return true;
}

static bool parse_expression(struct parser *parser, enum filter_action loosest)
{
	static const enum filter_token operators[] = {
		[FILTER_OR] = TOKEN_OR,
		[FILTER_XOR] = TOKEN_XOR,
		[FILTER_AND] = TOKEN_AND,
	};

	if (loosest == FILTER_NOT)
		return parse_operand(parser);
	if (!parse_expression(parser, loosest + 1))
		return false;
	while (take(parser, operators[loosest])) {
		if (!parse_expression(parser, loosest + 1))
			return false;
		add_step(parser, (struct filter_step){ .action = loosest });
	}
	return true;
}

struct filter *filter_compile(const char *text, const struct lid_names *names, GError **error)
{
	struct parser parser = {
		.scanner = { .text = text, .end = text },
		.filter = g_new(struct filter, 1),
		.names = names,
		.error = error,
	};

	parser.filter->steps = g_array_new(false, false, sizeof(struct filter_step));
	parser.filter->ranges = g_array_new(false, false, sizeof(struct filter_range));
	filter_scan(&parser.scanner);
	if (parse_expression(&parser, FILTER_OR) &&
	    (parser.scanner.token == TOKEN_END ||
	     expected(&parser, "an operator, such as == or &&")))
		return parser.filter;
	filter_free(parser.filter);
	return NULL;
}
