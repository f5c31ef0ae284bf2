/* The man page and shell completion, written from the commands' own tables. */
#include "cli/help.h"
#include "iidfinder/iidfinder.h"

/* `name` is all of the command's words. */
typedef void command_visitor(const struct command *command, const char *name);

static void visit_commands(const struct command *const *list, const char *outer,
                           command_visitor *visit)
{
    struct arena arena = {0};
    for (; *list; list++) {
        const char *name = arena_format(&arena, "%s%s%s", outer, *outer ? " " : "", (*list)->name);
        visit(*list, name);
        if ((*list)->subcommands)
            visit_commands((*list)->subcommands, name, visit);
    }
    arena_free(&arena);
}

static void visit_set(const struct option_set *set, void (*visit)(const struct option *))
{
    for (size_t index = 0; index < set->count; index++)
        visit(&set->options[index]);
}

static void visit_options(const struct command *command, void (*visit)(const struct option *))
{
    for (const struct option_set *const *set = command->options; set && *set; set++)
        visit_set(*set, visit);
}

/* Puts `escape` before each character that is in `special`. */
static void print_escaped(const char *text, const char *special, const char *escape)
{
    for (; *text; text++)
        printf("%s%c", strchr(special, *text) ? escape : "", *text);
}

/* ---- The man page ---- */

static void print_roff(const char *text)
{
    for (bool starts_line = true; *text; starts_line = *text++ == '\n') {
        if (starts_line && *text == '.')
            fputs("\\&", stdout);
        const char *escaped = *text == '-'    ? "\\-"
                              : *text == '\\' ? "\\e"
                              : *text == '\'' ? "\\(aq"
                                              : NULL;
        if (escaped)
            fputs(escaped, stdout);
        else
            putchar(*text);
    }
}

static void print_man_option(const struct option *option)
{
    fputs(".TP\n\\fB\\-\\-", stdout);
    print_roff(option->name);
    fputs("\\fR \\fI", stdout);
    print_roff(option->argument ? option->argument : "");
    fputs("\\fR\n", stdout);
    print_roff(option->help);
    putchar('\n');
}

/* An indented line is an example, and stays as it is. */
static void print_man_details(const char *details)
{
    struct arena arena = {0};
    for (const char *line = details; *line;) {
        size_t size = strcspn(line, "\n");
        fputs(size == 0 ? ".PP" : *line == ' ' ? ".EX\n" : "", stdout);
        print_roff(arena_copy(&arena, (struct slice){line, size}).data);
        puts(*line == ' ' ? "\n.EE" : "");
        line += size + (line[size] != '\0');
    }
    arena_free(&arena);
}

static void print_man_command(const struct command *command, const char *name)
{
    fputs(".SS ", stdout);
    print_roff(name);
    putchar(' ');
    print_roff(command->usage);
    putchar('\n');
    print_roff(command->summary);
    puts(".");
    print_man_details(command->details);
    visit_options(command, print_man_option);
}

static void print_man_page(void)
{
    puts(".TH IIDFINDER 1 \"\" \"iidfinder " IIDFINDER_VERSION "\"\n.nh\n.ad l\n"
         ".SH NAME\niidfinder \\- keep business entities current from a stream of row changes\n"
         ".SH SYNOPSIS\n.B iidfinder\n.I COMMAND\n.RI [ OPTION ]...\n"
         ".SH DESCRIPTION\n" HELP_PURPOSE "\n"
         "Results go to standard output, and logs to standard error.\n"
         ".SH OPTIONS\nEvery command takes these.");
    visit_set(&common_options, print_man_option);
    puts(".SH COMMANDS");
    visit_commands(commands, "", print_man_command);
    puts(".SH EXIT STATUS\n" HELP_EXIT_STATUS "\n"
         ".SH SEE ALSO\nThe manual, in share/doc/iidfinder, and the examples, in share/iidfinder.");
}

/* ---- Completion ---- */

/* Leaves out the choices that a shell would need quoted. */
static void print_choices(const struct option *option)
{
    for (const char *const *word = option->words; word && *word; word++)
        if (!strpbrk(*word, "\\\"'$` "))
            printf("%s ", *word);
}

/* ---- bash ---- */

static void print_bash_flag(const struct option *option)
{
    printf(" --%s", option->name);
}

static void print_bash_values(const struct option *option)
{
    if (option->kind == OPTION_SWITCH || option->kind == OPTION_PATH)
        return;
    printf("        --%s) words='", option->name);
    print_choices(option);
    puts("' ;;");
}

static void print_bash_commands(const struct command *const *list)
{
    fputs("        words='", stdout);
    for (; *list; list++)
        printf("%s ", (*list)->name);
    puts("' ;;");
}

static void print_bash_command(const struct command *command, const char *name)
{
    printf("    '%s '%s)\n", name, command->subcommands ? "" : "*");
    if (command->subcommands) {
        print_bash_commands(command->subcommands);
        return;
    }
    puts("        case $3 in");
    visit_options(command, print_bash_values);
    visit_set(&common_options, print_bash_values);
    fputs("        *) [[ $2 == -* ]] || return 0; words='", stdout);
    visit_options(command, print_bash_flag);
    visit_set(&common_options, print_bash_flag);
    puts("' ;;\n        esac ;;");
}

static void print_bash(void)
{
    puts("_iidfinder() {\n"
         "    local words=''\n"
         "    case \"${COMP_WORDS[*]:1:COMP_CWORD-1} \" in\n"
         "    ' ')");
    print_bash_commands(commands);
    visit_commands(commands, "", print_bash_command);
    puts("    esac\n"
         "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$2\")\n"
         "}\n"
         "complete -o default -F _iidfinder iidfinder");
}

/* ---- zsh ---- */

static void print_zsh_option(const struct option *option)
{
    printf(" \\\n        \"*--%s%s[", option->name, option->argument ? "=" : "");
    print_escaped(option->help, "\"$`[]", "\\");
    putchar(']');
    if (option->argument) {
        putchar(':');
        print_escaped(option->argument, ":", "\\");
        fputs(option->kind == OPTION_PATH ? ":_files" : option->words ? ":(" : ": ", stdout);
    }
    print_choices(option);
    fputs(option->words ? ")\"" : "\"", stdout);
}

static void print_zsh_commands(const struct command *const *list)
{
    fputs("    local -a choices=(", stdout);
    for (; *list; list++) {
        printf("\n        \"%s:", (*list)->name);
        print_escaped((*list)->summary, "\"$`", "\\");
        putchar('"');
    }
    puts(")\n    _describe command choices ;;");
}

static void print_zsh_command(const struct command *command, const char *name)
{
    printf("'%s '%s)\n", name, command->subcommands ? "" : "*");
    if (command->subcommands) {
        print_zsh_commands(command->subcommands);
        return;
    }
    fputs("    _arguments '*:argument:_files'", stdout);
    visit_options(command, print_zsh_option);
    visit_set(&common_options, print_zsh_option);
    puts(" ;;");
}

static void print_zsh(void)
{
    puts("#compdef iidfinder\n"
         "case \"${words[2,CURRENT-1]} \" in\n"
         "' ')");
    print_zsh_commands(commands);
    visit_commands(commands, "", print_zsh_command);
    puts("esac");
}

static void generate(const struct settings *settings, struct error *error)
{
    const char *what = settings->operands.items[0];
    if (strcmp(what, "man") == 0)
        print_man_page();
    else if (strcmp(what, "bash") == 0)
        print_bash();
    else if (strcmp(what, "zsh") == 0)
        print_zsh();
    else
        error_set(error, STATUS_USAGE, "cannot generate \"%s\"; give man, bash or zsh", what);
}

const struct command generate_command = {
    .name = "generate",
    .usage = "(man | bash | zsh)",
    .summary = "Print the man page, or completion for a shell",
    .details = "The packages install all three.\n\n"
               "Examples:\n"
               "  source <(iidfinder generate bash)\n"
               "  iidfinder generate man | man -l -\n",
    .options = (const struct option_set *const[]){NULL},
    .least_operands = 1,
    .most_operands = 1,
    .run = generate,
};
