/* The `tenon` command, run through the shell as a user runs it. */
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "cli/npy.h"
#include "tests/interpreter/models.h"

static char work[] = "/tmp/tenon-cli-XXXXXX";
static char output[1 << 16];

/* In `script`, `tenon` is the command, $P the programs and $W a fresh directory. */
static int shell(const char *script) {
    char command[1024];
    snprintf(
        command, sizeof command,
        "P=" PROGRAMS
        " W=%s; tenon() { $TENON_EMULATOR \"${TENON_BUILD:-build}/tenon\" \"$@\"; }; (%s) 2>&1",
        work, script);
    FILE *stream = popen(command, "r");
    output[fread(output, 1, sizeof output - 1, stream)] = '\0';
    int status = pclose(stream);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

#define EXPECT(status, text, script)                                                               \
    ck_assert_msg(shell(script) == (status) && strstr(output, text), "%s gave: %.2000s", script,   \
                  output)

static void enter_work(void) {
    memset(work + sizeof work - sizeof "XXXXXX", 'X', strlen("XXXXXX"));
    ck_assert(mkdtemp(work));
}

static void leave_work(void) {
    EXPECT(0, "", "rm -r $W");
}

static FILE *open_in_work(const char *name, const char *mode) {
    char path[128];
    snprintf(path, sizeof path, "%s/%s", work, name);
    FILE *stream = fopen(path, mode);
    ck_assert_msg(stream, "cannot open %s", path);
    return stream;
}

static void save(const char *name, const TnTensor *tensor) {
    FILE *stream = open_in_work(name, "wb");
    ASSERT_OK(write_npy(ctx, stream, tensor));
    fclose(stream);
}

static void expect_saved(const char *name, const TnTensor *expected) {
    FILE *stream = open_in_work(name, "rb");
    TnTensor found;
    ASSERT_OK(read_npy(ctx, stream, &found));
    ASSERT_CLOSE(&found, expected);
    tn_tensor_release(&found);
    fclose(stream);
}

START_TEST(run_reads_inputs_and_writes_outputs) {
    enter_work();
    Model model = open_model("external", false);
    TnValue values[MOST_VALUES];
    recorded(model.program, "inputs", 0, values);
    save("x.npy", values[0].tensor);
    EXPECT(0, "out0: float32 [2, 3]",
           "tenon run $P/external.pte $W/x.npy --data $P/external.ptd -o $W/a/b --threads 2");
    recorded(model.program, "outputs", 0, values);
    expect_saved("a/b/out0.npy", values[0].tensor);
    close_model(&model);

    save("x.npy", TENSOR(TN_FLOAT32, TN_INTS(3), 1, 2, 3));
    save("scale.npy", TENSOR(TN_INT64, TN_NO_INTS, 4));
    save("flag.npy", TENSOR(TN_BOOL, TN_NO_INTS, 1));
    EXPECT(0, "out2: None", "tenon run $P/numbers.pte $W/x.npy -o $W");
    EXPECT(0, "{\"value\": 2.5}",
           "tenon run $P/numbers.pte $W/x.npy $W/scale.npy $W/flag.npy --json");
    expect_saved("out0.npy", TENSOR(TN_FLOAT32, TN_INTS(3), 4, 8, 12));
    expect_saved("out1.npy", TENSOR(TN_INT64, TN_NO_INTS, 3));
    leave_work();
}
END_TEST

START_TEST(run_seeds_repeats_profiles_and_traces) {
    enter_work();
    EXPECT(0, "seeded", "tenon run $P/transformer.pte --isa baseline --precision bf16");
    EXPECT(0, "median of 3", "tenon run $P/mlp.pte --repeat 3");
    EXPECT(0, "2  tenon::linear.out", "tenon run $P/mlp.pte --profile --repeat 2");
    EXPECT(0, "2  tenon::linear.out", "tenon run $P/mlp.pte --profile --repeat 5");
    EXPECT(0, "{\"operator\": \"aten::relu.out\", \"kernel\": \"tn_",
           "tenon run $P/mlp.pte --profile --json --no-passes");
    EXPECT(0, "6",
           "tenon run $P/mlp.pte --repeat 3 --trace $W/t.json >/dev/null 2>&1; grep -c '\"ph\": "
           "\"X\"' $W/t.json");
    leave_work();
}
END_TEST

START_TEST(a_failed_write_leaves_the_old_file) {
    enter_work();
    EXPECT(1, "File too large", "echo old >$W/out0.npy; ulimit -f 0; tenon run $P/mlp.pte -o $W");
    EXPECT(0, "out0.npy old", "echo $(ls $W) $(cat $W/out0.npy)");
    EXPECT(1, "Not a directory", "tenon run $P/mlp.pte -o $W/out0.npy");
    leave_work();
}
END_TEST

START_TEST(an_output_is_written_through_a_link) {
    enter_work();
    EXPECT(0, "", "echo old >$W/kept; ln -s kept $W/out0.npy; tenon run $P/mlp.pte -o $W");
    EXPECT(0, "", "test -L $W/out0.npy && grep -q NUMPY $W/kept");
    leave_work();
}
END_TEST

START_TEST(failures_give_status_1_and_their_cause) {
    enter_work();
    save("x.npy", TENSOR(TN_FLOAT64, TN_INTS(1), 1));
    EXPECT(1, "expected dtype float32, found float64", "tenon run $P/mlp.pte $W/x.npy");
    EXPECT(1, "takes 1 input, and was given 2", "tenon run $P/mlp.pte $W/x.npy $W/x.npy");
    EXPECT(1, "y.npy: No such file", "tenon run $P/mlp.pte $W/y.npy");
    EXPECT(1, "found a NumPy array", "tenon run $W/x.npy");
    EXPECT(1, "no method 'decode'", "tenon run $P/mlp.pte --method decode");
    EXPECT(1, "step limit", "tenon run $P/mapped.pte --step-limit 1");
    EXPECT(1, "memory limit", "tenon inspect $P/mlp.pte --memory-limit 100");
    EXPECT(1, "absent.so", "tenon ops --plugin $W/absent.so");
    EXPECT(1, "aten::relu.out", "tenon ops aten::rleu.out");
    leave_work();
}
END_TEST

START_TEST(wrong_usage_gives_status_2) {
    EXPECT(0, "usage: tenon run", "tenon --help");
    EXPECT(0, "usage: tenon run", "tenon run -h");
    EXPECT(0, TN_VERSION, "tenon --version");
    EXPECT(2, "expected a command", "tenon");
    EXPECT(2, "found 'walk'", "tenon walk");
    EXPECT(2, "needs a model", "tenon run");
    EXPECT(2, "no option --profile", "tenon inspect m.pte --profile");
    EXPECT(2, "does not expect 'x'", "tenon inspect m.pte x");
    EXPECT(2, "--threads needs a value", "tenon run m.pte --threads");
    EXPECT(2, "not '0'", "tenon run m.pte --repeat 0");
    EXPECT(2, "not 'sse'", "tenon run m.pte --isa sse");
    EXPECT(2, "not 'int8'", "tenon run m.pte --precision int8");
}
END_TEST

START_TEST(inspect_describes_a_program) {
    EXPECT(0, "input 0: float32 [8, 4] at most", "tenon inspect $P/dynamic.pte");
    EXPECT(0, "with baseline on 3 threads", "tenon inspect $P/mlp.pte --isa baseline --threads 3");
    EXPECT(1, "cannot run: weight", "tenon inspect $P/external.pte");
    EXPECT(0, "calls of delegates: 1", "tenon inspect $P/delegated.pte");
    EXPECT(0, "aten::linear.out float32\n", "tenon inspect --ops $P/delegated.pte");
    EXPECT(0, "test cases: 2", "tenon inspect $P/bundled.bpte");
    EXPECT(0, "test cases passed: 2", "tenon run $P/bundled.bpte");
    EXPECT(0, "out0: float32", "tenon run $P/bundled.bpte --method forward");
    EXPECT(0, "= tenon::linear.out(%0, ", "tenon inspect $P/mlp.pte --graph --method forward");
    EXPECT(0, "go to step", "tenon inspect $P/branch.pte --graph");
    EXPECT(0, "\ntenon::pack_weight.out float32\n", "tenon inspect --ops $P/mlp.pte");
    EXPECT(0, "", "tenon inspect --ops --no-passes $P/mlp.pte");
    ck_assert_str_eq(
        output,
        "aten::addmm.out float32\naten::permute_copy.out float32\naten::relu.out float32\n");
}
END_TEST

START_TEST(ops_lists_schemas_or_names) {
    EXPECT(0, "aten::relu.out(Tensor self, *, Tensor(a!) out)", "tenon ops relu");
    EXPECT(0, "", "tenon ops --names 'sym_*.int'");
    ck_assert_str_eq(output, "aten::sym_size.int\n");
}
END_TEST

TN_SUITE(run_reads_inputs_and_writes_outputs, run_seeds_repeats_profiles_and_traces,
         a_failed_write_leaves_the_old_file, an_output_is_written_through_a_link,
         failures_give_status_1_and_their_cause, wrong_usage_gives_status_2,
         inspect_describes_a_program, ops_lists_schemas_or_names)
