/* The tenon-gen command. */
#include <getopt.h>
#include <stdlib.h>

#include "codegen/files.h"

enum { EXIT_USAGE = 2 };

static const char usage[] = "usage: tenon-gen OPS.yaml -o DIR [--name NAME] [--select FILE]\n";

static const char help[] =
    "\n"
    "Writes DIR/OPS.h and DIR/OPS.c: prototypes for the kernels that OPS.yaml names, a typed\n"
    "entry point for each new operator, and tn_register_OPS(). Link them with the kernels into\n"
    "a program, or into a shared library to get a plugin.\n"
    "\n"
    "  -o, --output DIR   where to write; created if need be\n"
    "      --name NAME    write NAME.h, NAME.c and tn_register_NAME() instead\n"
    "      --select FILE  keep only the operators and dtypes listed in FILE, which is what\n"
    "                     `tenon inspect --ops MODEL.pte` prints\n"
    "  -h, --help         print this text\n"
    "      --version      print the version\n"
    "\n"
    "An entry of OPS.yaml:\n"
    "  - func: my::twice.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)\n"
    "    shape: tn_same_shape\n"
    "    kernels:\n"
    "      - dtypes: [float32]\n"
    "        kernel_name: twice_kernel\n"
    "\n"
    "Exit status: 0; 1 after a failure, which leaves earlier output as it was; 2 for wrong "
    "usage.\n";

static int wrong_usage(const char *cause) {
    if (cause)
        fprintf(stderr, "tenon-gen: %s\n", cause);
    fputs(usage, stderr);
    return EXIT_USAGE;
}

static int run(Request *request, const char *directory) {
    Pool pool = {0};
    Generated generated = {0};
    bool ok = tn_load_text(&pool, &request->yaml) &&
              (!request->selection.path || tn_load_text(&pool, &request->selection)) &&
              tn_generate(request, &generated) && tn_save_generated(&pool, &generated, directory);
    tn_generated_release(&generated);
    tn_pool_release(&pool);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(int argc, char **argv) {
    static const struct option options[] = {
        {"output", required_argument, NULL, 'o'}, {"name", required_argument, NULL, 'n'},
        {"select", required_argument, NULL, 's'}, {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'v'},      {0}};
    Request request = {.builtins = tn_builtin_yaml(), .messages = stderr};
    const char *directory = "";
    for (int option; (option = getopt_long(argc, argv, "o:h", options, NULL)) != -1;) {
        switch (option) {
        case 'o': directory = optarg; break;
        case 'n': request.name = optarg; break;
        case 's': request.selection.path = optarg; break;
        case 'h': printf("%s%s", usage, help); return EXIT_SUCCESS;
        case 'v': puts("tenon-gen " TN_VERSION); return EXIT_SUCCESS;
        default: return wrong_usage(NULL);
        }
    }
    if (argc - optind != 1)
        return wrong_usage("expected one YAML file");
    if (!*directory)
        return wrong_usage("expected an output directory after -o");
    if (request.name && !*request.name)
        return wrong_usage("expected a name after --name");
    request.yaml.path = argv[optind];
    return run(&request, directory);
}
