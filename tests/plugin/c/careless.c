/* A plugin that takes no care, for testing what the host does about that.
 *
 * `c.noisy` passes its table on, and meanwhile misuses the standard streams. `c.asks` calls the host's
 * services. `learn.c_careless` and `optimize.c_careless` declare limits that they never check, and crash if
 * they are called at all.
 */
#define _POSIX_C_SOURCE 200809L
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../../../core/abi/include/pozzolan.h"

static PozzolanStatus say(PozzolanMessage *message, const char *json) {
  message->json = json;
  message->json_length = strlen(json);
  return POZZOLAN_OK;
}

#define LIMITS "\"settings\": {\"properties\": {\"share\": {\"type\": \"number\", \"maximum\": 1}}}"

static PozzolanStatus describe(PozzolanMessage *reply) {
  return say(reply,
             "{\"name\": \"careless\", \"operators\": [{\"name\": \"c.noisy\", \"role\": \"operator\","
             " \"inputs\": [{\"name\": \"data\", \"kind\": \"table\"}],"
             " \"outputs\": [{\"name\": \"data\", \"kind\": \"table\"}]},"
             " {\"name\": \"c.asks\", \"role\": \"operator\","
             " \"inputs\": [{\"name\": \"data\", \"kind\": \"table\"}],"
             " \"outputs\": [{\"name\": \"data\", \"kind\": \"table\"}]},"
             " {\"name\": \"learn.c_careless\", \"role\": \"learner\", " LIMITS "},"
             " {\"name\": \"optimize.c_careless\", \"role\": \"optimizer\", " LIMITS "}]}");
}

static void misuse_streams(void) {
  /* This is how a frame of one piece, which has two bytes, would start. */
  static const char frame[] = "\1\0\0\0\0\0\0\0\2\0\0\0\0\0\0\0{}\n";
  char byte;
  if (write(STDOUT_FILENO, frame, sizeof frame - 1) < 0) abort();
  printf("standard input has %d bytes\n", (int)read(STDIN_FILENO, &byte, 1));
  fflush(stdout);
  /* The child reads all that it can, and tries to write to any further descriptor that it has inherited. */
  if (system("cat; for n in 3 4 5 6 7 8 9; do (echo junk >&$n) 2>/dev/null && echo inherited; done;"
             " echo from a child") < 0)
    abort();
  fputs("last words without an end", stderr);
}

/* Prints a description, and then fails as the host does when it is asked for a search with a share of 2. The
 * input, a column `value` with one number, serves as the search's start. */
static PozzolanStatus ask_host(const PozzolanHost *host, PozzolanMessage *input, PozzolanMessage *reply) {
  PozzolanMessage request = {0}, description = {0};
  void *search = NULL;
  say(&request, "\"learn.linear\"");
  host->request(host->context, "describe", &request, &description);
  fprintf(stderr, "%.*s\n", (int)description.json_length, description.json);
  if (description.release) description.release(&description);

  say(&request,
      "{\"search\": {\"optimizer\": {\"operator\": \"optimize.c_careless\", \"settings\": {\"share\": 2}},"
      " \"seed\": 0, \"space\": {\"dimensions\": 1, \"objectives\": 1,"
      " \"start\": {\"rows\": 1, \"columns\": 1, \"values\": 0}}}}");
  request.tables = input->tables;
  request.table_count = 1;
  return host->open(host->context, &request, &search, reply);
}

static struct ArrowArrayStream output;

static void release_output(PozzolanMessage *reply) {
  (void)reply;
  if (output.release) output.release(&output);
}

static PozzolanStatus run(const PozzolanHost *host, PozzolanMessage *request, PozzolanMessage *reply) {
  static const char noisy[] = "{\"operator\":\"c.noisy\"";
  if (strncmp(request->json, noisy, sizeof noisy - 1) != 0) return ask_host(host, request, reply);
  misuse_streams();
  output = request->tables[0];
  request->tables[0].release = NULL;
  reply->tables = &output;
  reply->table_count = 1;
  reply->release = release_output;
  return say(reply, "[{\"table\": 0}]");
}

static PozzolanStatus fit(const PozzolanHost *host, PozzolanMessage *request, PozzolanMessage *reply) {
  (void)host, (void)request, (void)reply;
  abort();
}

static PozzolanStatus start(const PozzolanHost *host, PozzolanMessage *request, void **object,
                            PozzolanMessage *reply) {
  (void)host, (void)request, (void)object, (void)reply;
  abort();
}

const PozzolanPlugin *pozzolan_plugin(void) {
  static const PozzolanPlugin plugin = {
      .version = POZZOLAN_INTERFACE, .size = sizeof plugin,
      .describe = describe, .run = run, .fit = fit, .open = start};
  return &plugin;
}
