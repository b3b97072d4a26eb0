/* A plugin from the header alone. It proves that the header and the host agree on every layout. */
#include <stdlib.h>
#include <string.h>

#include "pozzolan.h"

#ifndef VERSION
#define VERSION POZZOLAN_INTERFACE
#endif

static PozzolanStatus say(PozzolanMessage *message, const char *json) {
  message->json = json;
  message->json_length = strlen(json);
  return POZZOLAN_OK;
}

static PozzolanStatus describe(PozzolanMessage *reply) {
  return say(reply,
             "{\"name\": \"plain_c\", \"operators\": [{\"name\": \"c.copy\", \"role\": \"operator\","
             " \"inputs\": [{\"name\": \"data\", \"kind\": \"table\"}],"
             " \"outputs\": [{\"name\": \"data\", \"kind\": \"table\"}]}]}");
}

static void release(PozzolanMessage *message) {
  if (message->tables->release) message->tables->release(message->tables);
  free(message->tables);
}

static PozzolanStatus run(const PozzolanHost *host, PozzolanMessage *request, PozzolanMessage *reply) {
  PozzolanMessage notice = {0}, answer = {0};
  if (host->size != sizeof *host || host->cancelled(host->context)) return POZZOLAN_FAILED;
  host->return_threads(host->context, host->take_threads(host->context, 4));
  host->progress(host->context, 1, 1, "copying");
  say(&notice, "{\"level\": \"note\", \"text\": \"copied in C\"}");
  host->request(host->context, "notice", &notice, &answer);
  if (answer.release) answer.release(&answer);

  reply->tables = malloc(sizeof *reply->tables);
  if (!reply->tables) return POZZOLAN_FAILED;
  *reply->tables = request->tables[0];
  request->tables[0].release = NULL;
  reply->table_count = 1;
  reply->release = release;
  return say(reply, "[{\"table\": 0}]");
}

#ifndef NO_ENTRY
const PozzolanPlugin *pozzolan_plugin(void) {
  static const PozzolanPlugin table = {.version = VERSION, .size = sizeof table, .describe = describe, .run = run};
  return &table;
}
#endif
