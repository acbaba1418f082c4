#include "study/snapshot/diagnosis.h"

#include "base/format.h"
#include "base/numbers.h"
#include "study/json/file.h"
#include "study/load/files.h"
#include "study/snapshot/hot_range.h"
#include "study/snapshot/twin.h"

#include <math.h>
#include <stdlib.h>

#define DIAGNOSIS_FILE "diagnosis.json"

/* A cure of more chunks than this, counting those that it may cut, is left for the user to run. */
enum { TRIAL_CHUNKS_MAX = 200000 };

struct doctor {
    struct snapshot *snapshot;
    struct arena *arena;
    struct twin_place place;
    struct causes causes;
    struct cure cures[CAUSE_KINDS];
    struct output output;
};

static const char *cure_file(struct arena *arena, enum cause_kind kind)
{
    return arena_format(arena, "cure-%s.json", cause_names[kind]);
}

/* What the scenario's collections hold of each shard now, and the chunks that they may come to. */
static double *held_by(const struct doctor *self, const json_t *scenario, double *chunks)
{
    const struct snapshot *snapshot = self->snapshot;
    double *held = arena_allocate(self->arena, snapshot->shard_count, sizeof *held);
    json_t *collections = json_object_get(scenario, "collections");
    for (void *entry = json_object_iter(collections); entry;
         entry = json_object_iter_next(collections, entry)) {
        const struct seen_collection *collection =
            snapshot_collection(snapshot, json_object_iter_key(entry));
        *chunks +=
            fmax((double)collection->chunk_count,
                 (double)collection->bytes / (double)snapshot_chunk_size(snapshot, collection));
        for (size_t i = 0; i < snapshot->shard_count; i++) {
            held[i] += (double)collection->portions[i].bytes;
        }
    }
    return held;
}

static double largest_share(const struct snapshot *snapshot, const double *amounts)
{
    double total = 0, most = 0;
    for (size_t i = 0; i < snapshot->shard_count; i++) {
        total += amounts[i];
        most = fmax(most, amounts[i]);
    }
    return most / fmax(1, total);
}

/* Adds the figures of a cure's run to the cause, and returns them as a sentence. */
static const char *read_outcome(struct doctor *self, enum cause_kind kind, const json_t *result,
                                double *held, json_t *json)
{
    const json_t *phases = json_object_get(result, "phases");
    const json_t *last = json_array_get(phases, json_array_size(phases) - 1);
    size_t shards = self->snapshot->shard_count;
    bool of_load = kind == CAUSE_HOT_RANGE;
    double *after =
        shard_figures(last, of_load ? M_SHARD_OPERATIONS : M_DATA_BYTES, shards, self->arena);
    for (size_t i = 0; !of_load && i < shards; i++) {
        after[i] += self->causes.held[i] - held[i];
    }
    double seconds = metric_sum(phases, M_SECONDS), share = largest_share(self->snapshot, after);
    double bytes = metric_sum(phases, M_MOVED_BYTES) + metric_sum(phases, M_COMMAND_BYTES);
    bool finished = metric_get(last, M_SETTLED) != 0 && metric_sum(phases, M_REFUSED) == 0;
    json_object_set_new(json, "simulated",
                        json_pack("{sososbso}", "seconds", json_figure(seconds), "bytes",
                                  json_integer(llround(bytes)), "finished", finished,
                                  "largest_share", json_figure(share)));
    return arena_format(self->arena, "%s %s %s in %s%s, and the %s shard then %s %.0f%% of the %s.",
                        self->cures[kind].trial, kind == CAUSE_RISING ? "copies" : "moves",
                        format_bytes(bytes).text, format_duration(seconds * SECOND_NS).text,
                        finished ? "" : " but cannot finish", of_load ? "busiest" : "fullest",
                        of_load ? "gets" : "holds", 100 * share, of_load ? "operations" : "data");
}

/* A cure that MongoDB would refuse, as the loader knows, gets that reason and no scenario. */
static const char *try_cure(struct doctor *self, enum cause_kind kind, json_t *json)
{
    const struct cure *cure = &self->cures[kind];
    double chunks = 0, *held = held_by(self, cure->scenario, &chunks);
    const char *file = cure_file(self->arena, kind);
    const char *outcome = "It is too large to simulate at once, but its scenario can be run.";
    if (chunks <= TRIAL_CHUNKS_MAX) {
        struct error error = {0};
        json_t *result = twin_run(&self->place, cure->scenario, true, &error);
        if (!result) {
            return arena_format(self->arena, "%s cannot be simulated: %s.", cure->trial,
                                error.message);
        }
        outcome = read_outcome(self, kind, result, held, json);
        json_decref(result);
    }
    json_object_set_new(cure->scenario, "description", json_text(cure->advice));
    twin_write_scenario(cure->scenario, output_add(&self->output, file));
    json_object_set_new(json, "scenario",
                        json_text(arena_format(self->arena, "%s/%s", self->output.folder, file)));
    return outcome;
}

static json_t *cause_json(struct doctor *self, const struct cause *cause)
{
    struct cure *cure = &self->cures[cause->kind];
    if (cause->kind != CAUSE_HOT_RANGE) {
        *cure = cure_of(&self->causes, cause, self->place.twin);
    }
    json_t *members = json_array();
    for (void *entry = json_object_iter(cause->members); entry;
         entry = json_object_iter_next(cause->members, entry)) {
        json_array_append_new(members, json_string(json_object_iter_key(entry)));
    }
    json_t *json =
        json_pack("{sssososo}", "cause", cause_names[cause->kind], "bytes",
                  isnan(cause->bytes) ? json_null() : json_integer(llround(cause->bytes)),
                  "finding", json_text(cure->finding), "cure", json_text(cure->advice));
    if (cure->scenario) {
        json_object_set_new(json, "outcome", json_text(try_cure(self, cause->kind, json)));
    }
    json_object_set_new(json, "collections", members);
    return json;
}

static int heaviest_first(const void *left, const void *right)
{
    const struct cause *a = left, *b = right;
    return a->weight != b->weight ? (a->weight < b->weight) - (a->weight > b->weight)
                                  : (int)a->kind - (int)b->kind;
}

static json_t *causes_json(struct doctor *self)
{
    struct cause ranked[CAUSE_KINDS];
    memcpy(ranked, self->causes.each, sizeof ranked);
    qsort(ranked, CAUSE_KINDS, sizeof *ranked, heaviest_first);
    json_t *list = json_array();
    for (const struct cause *cause = ranked; cause < ranked + CAUSE_KINDS; cause++) {
        if (cause->named) {
            json_array_append_new(list, cause_json(self, cause));
        }
    }
    return list;
}

static json_t *shards_json(const struct doctor *self)
{
    const struct snapshot *snapshot = self->snapshot;
    json_t *list = json_array();
    for (size_t shard = 0; shard < snapshot->shard_count; shard++) {
        json_int_t documents = 0, chunks = 0;
        for (size_t i = 0; i < snapshot->collection_count; i++) {
            documents += snapshot->collections[i]->portions[shard].documents;
            chunks += snapshot->collections[i]->sharded
                          ? snapshot->collections[i]->portions[shard].chunks
                          : 0;
        }
        json_array_append_new(
            list,
            json_pack("{sssIsIsIsIsIsb}", "name", snapshot->shards[shard].name, "documents",
                      documents, "chunks", chunks, "data_bytes", llround(self->causes.held[shard]),
                      "unsharded_bytes", llround(self->causes.each[CAUSE_UNSHARDED].held[shard]),
                      "orphan_bytes", llround(self->causes.each[CAUSE_ORPHANS].held[shard]),
                      "draining", snapshot->shards[shard].draining));
    }
    return list;
}

static json_t *diagnosis_json(struct doctor *self)
{
    const struct snapshot *snapshot = self->snapshot;
    json_t *causes = causes_json(self), *notes = json_array();
    for (size_t i = 0; i < snapshot->note_count; i++) {
        json_array_append_new(notes, json_text(snapshot->notes[i]));
    }
    return json_pack("{sssosIsososo}", "mongodb",
                     snapshot->version ? snapshot->version : snapshot->release->name, "twin",
                     json_text(self->place.file), "collections",
                     (json_int_t)snapshot->collection_count, "shards", shards_json(self), "causes",
                     causes, "notes", notes);
}

/* What an earlier diagnosis wrote goes with the twin that it was about. */
static bool write_twin(struct doctor *self, const struct draft *twin, struct error *error)
{
    struct output output = {self->output.folder, NULL};
    twin_add_files(self->snapshot, twin->json, &output);
    output_retire(&output, DIAGNOSIS_FILE);
    for (enum cause_kind kind = 0; kind < CAUSE_KINDS; kind++) {
        output_retire(&output, cure_file(self->arena, kind));
    }
    struct loaded_scenario loaded = {0};
    bool ok =
        output_commit(&output, error) && scenario_load(twin, self->place.inputs, &loaded, error);
    loaded_scenario_finish(&loaded);
    output_finish(&output);
    return ok;
}

bool diagnosis_prepare(const char *folder, struct error *error)
{
    return output_prepare(
        folder, (const char *const[]){TWIN_SCENARIO, TWIN_CENSUS, DIAGNOSIS_FILE, NULL}, error);
}

json_t *diagnose(const struct diagnosis_request *request, struct error *error)
{
    struct snapshot *snapshot = request->snapshot;
    struct draft twin = {.json = twin_json(snapshot),
                         .file =
                             arena_format(&snapshot->arena, "%s/" TWIN_SCENARIO, request->folder)};
    struct doctor self = {snapshot,
                          &snapshot->arena,
                          {twin.json, twin.file, inputs_create(), request->progress},
                          .output.folder = request->folder};
    causes_find(&self.causes, snapshot);
    const char *log = request->log ? file_locate(request->log, NULL, self.arena, error) : NULL;
    bool ok = (log || !request->log) && request->adjust(request->context, &twin, error) &&
              write_twin(&self, &twin, error) &&
              (!log ||
               hot_range_find(&self.causes, &self.place, log, &self.cures[CAUSE_HOT_RANGE], error));
    json_t *diagnosis = ok ? diagnosis_json(&self) : NULL;
    if (ok) {
        twin_write_scenario(diagnosis, output_add(&self.output, DIAGNOSIS_FILE));
    }
    if (ok && !output_commit(&self.output, error)) {
        json_decref(diagnosis);
        diagnosis = NULL;
    }
    for (enum cause_kind kind = 0; kind < CAUSE_KINDS; kind++) {
        json_decref(self.cures[kind].scenario);
    }
    output_finish(&self.output);
    causes_finish(&self.causes);
    inputs_destroy(self.place.inputs);
    draft_finish(&twin);
    return diagnosis;
}
