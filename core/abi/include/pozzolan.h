/* The interface between Pozzolan and its plugins.
 *
 * A plugin is a shared library that exports one function, pozzolan_plugin. The JSON that each call carries is
 * specified in docs/plugins.md. Ignore the fields that you do not know.
 *
 * Ownership  Whoever allocates frees. The caller owns a request, and releases it after the call. The callee
 *            fills in the reply, and the caller releases that. Either side may move a stream out of a message
 *            that it was given, as the Arrow C stream interface describes.
 * Errors     A call returns a PozzolanStatus. Nothing may unwind across the interface.
 * Threads    Any function may be called from any thread, and several at once, also on one model. The calls on
 *            one optimizer come one at a time.
 * Lifetimes  Both tables of functions stay valid until the process ends. A plugin is never unloaded.
 * Versions   Both tables start with a version and their size. Functions may be appended without a new
 *            version, so read one only if `size` reaches it.
 *
 * Three contracts let plugins work together without knowing each other's names. All are optional.
 *
 * Roles      A column's role says what it means. "lower", "upper" and "measured" belong to a predicted
 *            column, which "of" names. "outside", "reason", "label", "group", "place" and
 *            "illustrative" stand alone. In JSON, a
 *            column is {"name": "f_lower", "kind": "number", "role": "lower", "of": "f"}. An Arrow field has
 *            the same under "pozzolan:role" and "pozzolan:of" in its metadata, beside "unit". Keep a role
 *            that you do not know. A column whose unit differs by row names the column that gives it, as
 *            "row_units": {"column", "is_squared"}, or under "pozzolan:unit_in" or
 *            "pozzolan:squared_unit_in".
 * Targets    A target is a "class" if it is one column of text, a "mask" if it is one column of images, and
 *            else a "number". A learner's description lists the kinds that it takes under "targets", which
 *            is ["number"] if it is absent. Its `fit` must refuse the others. If its model answers "assess",
 *            the reply of `fit` lists under "extras" the columns that follow the outputs there.
 * Actions    An operator's description lists under "actions" what the page and the commands may do with it.
 *            Each is {"name", "subject"}, optionally with "label", "inputs": {port: supply}, "settings",
 *            "questions": [{"setting", "label", "initial"}], "columns_setting", "hidden_columns" and "view".
 *            The subject is "prediction", "design", "saved_model", "new_study" or
 *            {"file": {"extensions": ["csv"]}}. A
 *            supply is "model", "row", "tests" or "sample_of_tests". The view is "table", "waterfall" or
 *            "comparison".
 */
#ifndef POZZOLAN_H
#define POZZOLAN_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define POZZOLAN_INTERFACE 1

/* The structs of https://arrow.apache.org/docs/format/CStreamInterface.html, under its guards. */
#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE

#define ARROW_FLAG_DICTIONARY_ORDERED 1
#define ARROW_FLAG_NULLABLE 2
#define ARROW_FLAG_MAP_KEYS_SORTED 4

struct ArrowSchema {
  const char *format;
  const char *name;
  const char *metadata;
  int64_t flags;
  int64_t n_children;
  struct ArrowSchema **children;
  struct ArrowSchema *dictionary;
  void (*release)(struct ArrowSchema *);
  void *private_data;
};

struct ArrowArray {
  int64_t length;
  int64_t null_count;
  int64_t offset;
  int64_t n_buffers;
  int64_t n_children;
  const void **buffers;
  struct ArrowArray **children;
  struct ArrowArray *dictionary;
  void (*release)(struct ArrowArray *);
  void *private_data;
};
#endif

#ifndef ARROW_C_STREAM_INTERFACE
#define ARROW_C_STREAM_INTERFACE

struct ArrowArrayStream {
  int (*get_schema)(struct ArrowArrayStream *, struct ArrowSchema *out);
  int (*get_next)(struct ArrowArrayStream *, struct ArrowArray *out);
  const char *(*get_last_error)(struct ArrowArrayStream *);
  void (*release)(struct ArrowArrayStream *);
  void *private_data;
};
#endif

typedef int32_t PozzolanStatus;
#define POZZOLAN_OK 0
#define POZZOLAN_FAILED 1      /* the reply is {"problems": [{"message": "..."}]} */
#define POZZOLAN_UNSUPPORTED 2 /* no method has that name; the reply is left alone */

/* A request or a reply: UTF-8 JSON, and the tables that it refers to by index. A reply arrives zeroed. */
typedef struct PozzolanMessage {
  const char *json;
  size_t json_length;
  struct ArrowArrayStream *tables;
  size_t table_count;
  /* Frees the message and each stream that was not moved out. NULL where there is nothing to free. */
  void (*release)(struct PozzolanMessage *);
  void *private_data;
} PozzolanMessage;

/* What a plugin may ask of the host. Each function takes `context` first. */
typedef struct PozzolanHost {
  uint32_t version;
  uint32_t size;
  void *context;
  /* A service by name: "fit", "describe", "file", "folder", "probe", "load", "labels" or "notice".
   * "describe" takes the name of any plugin's operator as a JSON string, and replies with its description. A
   * learner that nests another finds there the targets that it takes, and the schema of its settings. */
  PozzolanStatus (*request)(void *context, const char *name, PozzolanMessage *request,
                            PozzolanMessage *reply);
  /* Loads a model or starts an optimizer, whichever plugin it comes from. */
  PozzolanStatus (*open)(void *context, PozzolanMessage *request, void **object, PozzolanMessage *reply);
  PozzolanStatus (*call)(void *context, void *object, const char *method, PozzolanMessage *request,
                         PozzolanMessage *reply);
  void (*close)(void *context, void *object);
  /* Reports that `done` of `total` steps are finished. `label` is short UTF-8 text. */
  void (*progress)(void *context, uint64_t done, uint64_t total, const char *label);
  /* Not zero once the result is no longer wanted. A task that goes on regardless is ended. */
  int32_t (*cancelled)(void *context);
  /* Lends up to `wanted` threads beyond the calling one, and returns how many. It never blocks. */
  uint32_t (*take_threads)(void *context, uint32_t wanted);
  void (*return_threads)(void *context, uint32_t count);
} PozzolanHost;

/* What a plugin gives the host. Any function but `describe` may be NULL where no operator needs it. */
typedef struct PozzolanPlugin {
  uint32_t version; /* POZZOLAN_INTERFACE */
  uint32_t size;    /* sizeof(PozzolanPlugin) */
  /* Lists the plugin's operators, with their ports, settings, targets, actions and documentation. */
  PozzolanStatus (*describe)(PozzolanMessage *reply);
  /* Checks a node's settings against the columns of its inputs, and foretells those of its outputs. */
  PozzolanStatus (*plan)(PozzolanMessage *request, PozzolanMessage *reply);
  /* Runs one task of an ordinary operator. */
  PozzolanStatus (*run)(const PozzolanHost *host, PozzolanMessage *request, PozzolanMessage *reply);
  /* Fits a learner, and replies with the payload of the model. A tuner may have changed the settings since
   * they were planned, so check their limits here too. */
  PozzolanStatus (*fit)(const PozzolanHost *host, PozzolanMessage *request, PozzolanMessage *reply);
  /* Loads a model from its payload, or starts an optimizer. */
  PozzolanStatus (*open)(const PozzolanHost *host, PozzolanMessage *request, void **object,
                         PozzolanMessage *reply);
  /* A model's "predict" or one of its offers; an optimizer's "ask", "tell" or "best". */
  PozzolanStatus (*call)(const PozzolanHost *host, void *object, const char *method, PozzolanMessage *request,
                         PozzolanMessage *reply);
  void (*close)(void *object);
} PozzolanPlugin;

#ifdef _WIN32
__declspec(dllexport)
#else
__attribute__((visibility("default")))
#endif
const PozzolanPlugin *pozzolan_plugin(void);

#ifdef __cplusplus
}
#endif
#endif
