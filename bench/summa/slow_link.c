/* A slow network, through MPI's profiling interface. A message takes its turn on the receiver's
 * link only once a poll has seen it arrive, so a rank that does not poll hides nothing. */
#include "trial.h"

#include <math.h>

enum { MOST_MESSAGES = 256 };

typedef struct message {
    MPI_Request request;
    double seconds; /* on the link */
    double due;     /* infinite until it has arrived */
} message;

static message messages[MOST_MESSAGES];
static int message_count;
static double rate, link_free_at;

void slow_link_set_rate(double bytes_per_second)
{
    rate = bytes_per_second;
}

int MPI_Irecv(void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    const int code = PMPI_Irecv(buf, count, datatype, source, tag, comm, request);
    if (rate > 0) {
        bench_require(datatype == MPI_BYTE && message_count < MOST_MESSAGES,
                      "the slow link cannot track a message");
        messages[message_count++] = (message){*request, count / rate, INFINITY};
    }
    return code;
}

static void admit_arrivals(double now)
{
    for (int i = 0; i < message_count; i++) {
        int arrived = 0;
        if (isinf(messages[i].due))
            PMPI_Request_get_status(messages[i].request, &arrived, MPI_STATUS_IGNORE);
        if (arrived)
            messages[i].due = link_free_at = fmax(now, link_free_at) + messages[i].seconds;
    }
}

int MPI_Test(MPI_Request *request, int *flag, MPI_Status *status)
{
    const double now = bench_seconds();
    admit_arrivals(now);
    int i = 0;
    while (i < message_count && messages[i].request != *request)
        i++;
    if (i < message_count && now < messages[i].due) {
        *flag = 0;
        return MPI_SUCCESS;
    }
    if (i < message_count)
        for (message_count--; i < message_count; i++)
            messages[i] = messages[i + 1];
    return PMPI_Test(request, flag, status);
}
