/* Prints each figure as it comes: a line for each case, or one JSON array. */
#include "bench.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static int cases;

static void print_json_text(const char *text)
{
    putchar('"');
    for (; *text; text++)
        printf(*text == '"' || *text == '\\' ? "\\%c" : "%c", *text);
    putchar('"');
}

static void begin_json_member(const char *label)
{
    printf(", ");
    print_json_text(label);
    printf(": ");
}

void bench_case(const char *format, ...)
{
    char name[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(name, sizeof name, format, arguments);
    va_end(arguments);
    if (bench.json) {
        printf("%s{\"case\": ", cases ? "},\n " : "[");
        print_json_text(name);
    } else {
        printf("%s%-44s", cases ? "\n" : "", name);
    }
    cases++;
    fflush(stdout);
}

/* `relation` is NULL for a figure with no target. */
static void print_figure(const char *label, double value, const char *unit, const char *relation,
                         double target, bool met)
{
    const bool judged = relation && !bench.smoke;
    if (bench.json) {
        begin_json_member(label);
        printf(isfinite(value) ? "{\"value\": %.5g" : "{\"value\": null", value);
        printf(", \"unit\": \"%s\"", unit);
        if (judged)
            printf(", \"target\": \"%s %g\", \"met\": %s", relation, target,
                   met ? "true" : "false");
        putchar('}');
    } else {
        printf(" | %s %.4g%s%s", label, value, *unit ? " " : "", unit);
        if (judged)
            printf(" (%s %g: %s)", relation, target, met ? "met" : "MISSED");
    }
    fflush(stdout);
}

void bench_figure(const char *label, double value, const char *unit)
{
    print_figure(label, value, unit, NULL, 0, false);
}

void bench_at_least(const char *label, double value, const char *unit, double target)
{
    print_figure(label, value, unit, ">=", target, value >= target);
}

void bench_at_most(const char *label, double value, const char *unit, double target)
{
    print_figure(label, value, unit, "<=", target, value <= target);
}

void bench_note(const char *label, const char *text)
{
    if (bench.json) {
        begin_json_member(label);
        print_json_text(text);
    } else {
        printf(" | %s %s", label, text);
    }
}

void bench_end_report(void)
{
    if (cases)
        puts(bench.json ? "}]" : "");
}

void bench_fail(const char *what)
{
    bench_end_report();
    fprintf(stderr, "tropic-bench: failed: %s\n", what);
    exit(1);
}

void bench_check(tropic_status status)
{
    bench_require(status == TROPIC_OK, tropic_last_error());
}
