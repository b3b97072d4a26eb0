/* A whole plugin in plain C, from the header alone: the operator `c.copy` and the learner `learn.c_mean`.
 *
 *   cc -shared -fPIC plain.c -o plain.so
 *
 * This file and the header beside it are version 1 of the interface, and are never brought up to date: the tests build
 * them to prove that such a plugin still loads. A larger plugin would use a library for JSON and one for Arrow.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "pozzolan.h"

#ifndef VERSION
#define VERSION POZZOLAN_INTERFACE
#endif

/* Replies with text that lasts, so there is nothing to release. */
static PozzolanStatus say(PozzolanMessage *message, const char *json) {
  message->json = json;
  message->json_length = strlen(json);
  return POZZOLAN_OK;
}

static PozzolanStatus fail(PozzolanMessage *reply) {
  say(reply, "{\"problems\": [{\"message\": \"the table cannot be used\"}]}");
  return POZZOLAN_FAILED;
}

/* A reply that owns its text and at most one stream. */
typedef struct {
  char json[96];
  struct ArrowArrayStream table;
} Owned;

static void release_owned(PozzolanMessage *message) {
  Owned *owned = message->private_data;
  if (owned->table.release) owned->table.release(&owned->table);
  free(owned);
}

static Owned *own(PozzolanMessage *reply, size_t tables) {
  Owned *owned = calloc(1, sizeof *owned);
  if (!owned) abort();
  reply->private_data = owned;
  reply->release = release_owned;
  reply->tables = &owned->table;
  reply->table_count = tables;
  return owned;
}

/* The number that follows the last `key` in a request. */
static double number_after(const PozzolanMessage *request, const char *key) {
  size_t length = strlen(key), at = request->json_length - length;
  while (at > 0 && memcmp(request->json + at, key, length)) at--;
  return strtod(request->json + at + length, NULL);
}

static PozzolanStatus describe(PozzolanMessage *reply) {
  return say(reply,
             "{\"name\": \"plain_c\", \"operators\": [{\"name\": \"c.copy\", \"role\": \"operator\","
             " \"inputs\": [{\"name\": \"data\", \"kind\": \"table\"}],"
             " \"outputs\": [{\"name\": \"data\", \"kind\": \"table\"}]},"
             " {\"name\": \"learn.c_mean\", \"role\": \"learner\"}]}");
}

/* `c.copy`: the input's stream is moved into the reply. */
static PozzolanStatus run(const PozzolanHost *host, PozzolanMessage *request, PozzolanMessage *reply) {
  PozzolanMessage notice = {0}, answer = {0};
  if (host->size < sizeof *host || host->cancelled(host->context)) return fail(reply);
  host->return_threads(host->context, host->take_threads(host->context, 4));
  host->progress(host->context, 1, 1, "copying");
  say(&notice, "{\"level\": \"note\", \"text\": \"copied in C\"}");
  host->request(host->context, "notice", &notice, &answer);
  if (answer.release) answer.release(&answer);

  own(reply, 1)->table = request->tables[0];
  request->tables[0].release = NULL;
  return say(reply, "[{\"table\": 0}]");
}

/* `learn.c_mean`: the model is the mean of the one target. */
static PozzolanStatus fit(const PozzolanHost *host, PozzolanMessage *request, PozzolanMessage *reply) {
  struct ArrowArrayStream *targets = &request->tables[(size_t)number_after(request, "\"targets\":")];
  struct ArrowArray batch;
  double sum = 0, count = 0;
  (void)host;
  while (targets->get_next(targets, &batch) == 0 && batch.release) {
    const struct ArrowArray *column = batch.children[0];
    const uint8_t *valid = column->buffers[0];
    for (int64_t row = column->offset; row < column->offset + column->length; row++) {
      if (valid && !(valid[row / 8] >> row % 8 & 1)) continue;
      sum += ((const double *)column->buffers[1])[row];
      count++;
    }
    batch.release(&batch);
  }
  if (count == 0) return fail(reply);
  Owned *owned = own(reply, 0);
  snprintf(owned->json, sizeof owned->json, "{\"version\": 1, \"payload\": {\"data\": {\"mean\": %.17g}}}", sum / count);
  return say(reply, owned->json);
}

static PozzolanStatus open_model(const PozzolanHost *host, PozzolanMessage *request, void **object,
                                 PozzolanMessage *reply) {
  double *mean = malloc(sizeof *mean);
  (void)host;
  if (!mean) return fail(reply);
  *mean = number_after(request, "\"mean\":");
  *object = mean;
  return say(reply, "null");
}

/* A stream of one batch, with one column of doubles. Each struct frees itself, as Arrow's interface asks. */
typedef struct {
  double mean;
  int64_t rows;
  int is_read;
} Predictions;

static void release_schema(struct ArrowSchema *schema) {
  if (schema->n_children && schema->children[0]->release) schema->children[0]->release(schema->children[0]);
  free(schema->private_data);
  schema->release = NULL;
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out) {
  struct { struct ArrowSchema column, *children[1]; } *kept = malloc(sizeof *kept);
  (void)stream;
  if (!kept) abort();
  kept->column = (struct ArrowSchema){.format = "g", .name = "mean", .release = release_schema};
  kept->children[0] = &kept->column;
  *out = (struct ArrowSchema){
      .format = "+s", .n_children = 1, .children = kept->children, .release = release_schema, .private_data = kept};
  return 0;
}

static void release_array(struct ArrowArray *array) {
  if (array->n_children && array->children[0]->release) array->children[0]->release(array->children[0]);
  free(array->private_data);
  array->release = NULL;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out) {
  Predictions *own = stream->private_data;
  out->release = NULL;
  if (own->is_read++) return 0;
  struct { const void *buffers[2]; double values[]; } *cells = calloc(1, sizeof *cells + own->rows * sizeof(double));
  struct { struct ArrowArray column, *children[1]; const void *buffers[1]; } *kept = calloc(1, sizeof *kept);
  if (!cells || !kept) abort();
  for (int64_t row = 0; row < own->rows; row++) cells->values[row] = own->mean;
  cells->buffers[1] = cells->values;
  kept->column = (struct ArrowArray){
      .length = own->rows, .n_buffers = 2, .buffers = cells->buffers, .release = release_array, .private_data = cells};
  kept->children[0] = &kept->column;
  *out = (struct ArrowArray){.length = own->rows, .n_buffers = 1, .buffers = kept->buffers, .n_children = 1,
                             .children = kept->children, .release = release_array, .private_data = kept};
  return 0;
}

static const char *get_last_error(struct ArrowArrayStream *stream) {
  (void)stream;
  return NULL;
}

static void release_stream(struct ArrowArrayStream *stream) {
  free(stream->private_data);
  stream->release = NULL;
}

static PozzolanStatus call(const PozzolanHost *host, void *object, const char *method, PozzolanMessage *request,
                           PozzolanMessage *reply) {
  struct ArrowArray batch;
  Predictions *predictions;
  (void)host;
  if (strcmp(method, "predict")) return POZZOLAN_UNSUPPORTED;
  if (!(predictions = calloc(1, sizeof *predictions))) return fail(reply);
  predictions->mean = *(double *)object;
  while (request->tables->get_next(request->tables, &batch) == 0 && batch.release) {
    predictions->rows += batch.length;
    batch.release(&batch);
  }
  own(reply, 1)->table = (struct ArrowArrayStream){get_schema, get_next, get_last_error, release_stream, predictions};
  return say(reply, "0");
}

#ifndef NO_ENTRY
const PozzolanPlugin *pozzolan_plugin(void) {
  static const PozzolanPlugin table = {.version = VERSION, .size = sizeof table, .describe = describe, .run = run,
                                       .fit = fit, .open = open_model, .call = call, .close = free};
  return &table;
}
#endif
