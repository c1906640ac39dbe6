/* How bytes reach the readers: gzip, pipes and signals. */
#include "samples.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char TEXT[] = "1 2 3\n2 3 4\n", GRAPH[] = "i32 n=3 1>2:3 2>3:4";

typedef struct bytes {
    char data[256];
    size_t length;
} bytes;

static void append_member(bytes *to, const char *text, size_t length)
{
    FILE *file = fopen(write_gzip("a.gz", text, length), "rb");
    assert_non_null(file);
    to->length += fread(to->data + to->length, 1, sizeof to->data - to->length, file);
    fclose(file);
}

static void every_cut_of_a_gzip_file_is_refused(void **state)
{
    (void)state;
    bytes packed = {0};
    append_member(&packed, TEXT, strlen(TEXT));
    const size_t first_member = packed.length;
    append_member(&packed, TEXT, strlen(TEXT));
    for (size_t cut = 0; cut < packed.length; cut++)
        if (cut != first_member)
            assert_bad_file(write_bytes("a.gz", packed.data, cut), NULL, cut >= 2 ? "cut off" : "");
    packed.data[packed.length - 6] ^= 1;
    assert_bad_file(write_bytes("a.gz", packed.data, packed.length), NULL, "damaged");
}

static void gzip_members_are_joined_and_padding_is_ignored(void **state)
{
    (void)state;
    bytes packed = {0};
    append_member(&packed, TEXT, 8);
    append_member(&packed, "", 0);
    append_member(&packed, TEXT + 8, strlen(TEXT) - 8);
    assert_graph(write_bytes("a.gz", packed.data, packed.length), NULL, GRAPH);
    assert_graph(write_bytes("a.gz", packed.data, sizeof packed.data), NULL, GRAPH);
}

static void a_pipe_is_read(void **state)
{
    (void)state;
    int ends[2];
    char path[32];
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(write(ends[1], "a b 2\n", 6), 6);
    close(ends[1]);
    snprintf(path, sizeof path, "/dev/fd/%d", ends[0]);
    assert_false(tropic_npy_is_file(path));
    assert_graph(path, NULL, "i32 n=2 a>b:2");
    close(ends[0]);
}

typedef struct feeder {
    const char *path;
    const bytes *contents;
    pthread_t reader;
} feeder;

static void ignore_signal(int number)
{
    (void)number;
}

static void interrupt(pthread_t reader)
{
    usleep(1000); /* lets it block */
    pthread_kill(reader, SIGUSR1);
    usleep(1000);
}

static void *feed_with_interruptions(void *argument)
{
    const feeder *self = argument;
    interrupt(self->reader);
    const int fifo = open(self->path, O_WRONLY | O_CLOEXEC);
    for (size_t i = 0; i < self->contents->length; i++) {
        interrupt(self->reader);
        if (write(fifo, self->contents->data + i, 1) != 1)
            break;
    }
    close(fifo);
    return NULL;
}

static void signals_lose_no_byte(void **state)
{
    (void)state;
    static bytes contents[2];
    static feeder job; /* a failed assertion leaves the thread running */
    contents[0].length = (size_t)snprintf(contents[0].data, sizeof contents[0].data, "%s", TEXT);
    append_member(&contents[1], TEXT, strlen(TEXT));
    const struct sigaction without_restart = {.sa_handler = ignore_signal};
    assert_int_equal(sigaction(SIGUSR1, &without_restart, NULL), 0);
    for (int i = 0; i < 2; i++) {
        job = (feeder){write_text("fifo", ""), &contents[i], pthread_self()};
        assert_int_equal(unlink(job.path), 0);
        assert_int_equal(mkfifo(job.path, 0600), 0);
        pthread_t thread;
        assert_int_equal(pthread_create(&thread, NULL, feed_with_interruptions, &job), 0);
        assert_graph(job.path, NULL, GRAPH);
        assert_int_equal(pthread_join(thread, NULL), 0);
    }
}

int run_input_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_cut_of_a_gzip_file_is_refused),
        cmocka_unit_test(gzip_members_are_joined_and_padding_is_ignored),
        cmocka_unit_test(a_pipe_is_read),
        cmocka_unit_test(signals_lose_no_byte),
    };
    return cmocka_run_group_tests_name("input", tests, open_scratch, close_scratch);
}
