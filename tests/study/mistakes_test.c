/* Every mistake in a scenario gets an error with the file, the place and the cure. */
#include "base/numbers.h"
#include "tests/study/support.h"

#include <stdlib.h>
#include <string.h>

#define SHOP                                                                                       \
    "collection=null;phases=[{'do':'settle'}];collections={'shop.orders':{'shard_key':{'_id':1},'" \
    "preloaded':9},'shop.plain':{}};"
#define MOVE_PLAIN "{'do':'move_collection','collection':'shop.plain','to':'shard02'}"
#define RESHARD "{'do':'reshard_collection','shard_key':{'day':1}}"
#define TIME_SERIES "collection.timeseries={'timeField':'day','metaField':'user'};"
#define DELETE "phases.1.do=delete_many;phases.1.filter="

/* Single quotes stand for double ones. */
static const struct mistake {
    const char *settings, *path, *cure;
} mistakes[] = {
    {"sead=1", "sead", "did you mean 'seed'?"},
    {"cluster.Shards=1", "cluster.Shards", "did you mean 'shards'?"},
    {"cluster.xyzzy=1", "cluster.xyzzy", "use one of: mongodb, shards"},
    {"cluster=3", "cluster", "write an object"},
    {"cluster.mongodb=4.1", "cluster.mongodb", "'4.2'"},
    {"cluster.shards=0", "cluster.shards", "at least 1"},
    {"cluster.shards=4097", "cluster.shards", "at most 4096"},
    {"cluster.shards=4096;phases.1={'do':'add_shard'}", "phases[1]", "at most 4096"},
    {"cluster.shards=2.5", "cluster.shards", "whole number"},
    {"cluster.routers='2'", "cluster.routers", "without quotes"},
    {"cluster.storage=rocks", "cluster.storage", "wiredtiger, mmapv1"},
    {"cluster.chunk_size=500 gigs", "cluster.chunk_size", "like '64MiB'"},
    {"cluster.chunk_size=64", "cluster.chunk_size", "like '64MiB'"},
    {"cluster.chunk_size=1,5MiB", "cluster.chunk_size", "a point for decimals"},
    {"cluster.chunk_size={'start':'4GiB'}", "cluster.chunk_size.max", "at least 4 GiB"},
    {"cluster.first_round=5m", "cluster.first_round", "min, h or d"},
    {"cluster.first_round=-1s", "cluster.first_round", "at least 0s"},
    {"cluster.hardware=defualt", "cluster.hardware", "did you mean 'default'?"},
    {"cluster.hardware.shard_core=2", "cluster.hardware.shard_core", "'shard_cores'"},
    {"collection=null", "collection", "missing; add it"},
    {"collection.shard_key={}", "collection.shard_key", "like {'user': 1}"},
    {"collection.shard_key={'usr':1}", "collection.shard_key.usr", "did you mean 'user'?"},
    {"collection.shard_key.user=-1", "collection.shard_key.user", "write 1 or 'hashed'"},
    {"collection.shard_key={'user':'hashed','day':'hashed'}", "collection.shard_key",
     "at most one"},
    {"cluster.mongodb=4.2;collection.shard_key.day=hashed", "collection.shard_key",
     "a later cluster.mongodb"},
    {"collection.indexes=[{'dya':1}]", "collection.indexes[0].dya", "did you mean 'day'?"},
    {"collection.indexes=[{'key':{'day':1},'unique':true}]", "collection.indexes[0]",
     "does not start with it"},
    {"collection.initial_chunks=8", "collection.initial_chunks", "hashed field"},
    {"collection.source=x.json", "collection.fields", "remove one"},
    {"collection={'shard_key':{'a':1},'source':'nowhere.json'}", "collection.source",
     "cannot find"},
    {"collection.fields.a={}", "collection.fields.a.generator", "use one of: sequence"},
    {"collection.fields.a.generator=zipf", "collection.fields.a.values", "missing"},
    {"collection.fields.user.every=2", "collection.fields.user.every",
     "'uniform' takes no 'every'"},
    {"collection.fields.user.prefix=u", "collection.fields.user.prefix", "add 'type': 'string'"},
    {"collection.fields.user.step=0", "collection.fields.user.step", "for a constant"},
    {"collection.fields.day.start=2024-02-30", "collection.fields.day.start", "like '2024-03-31'"},
    {"collection.fields.day.start=01/02/2024", "collection.fields.day.start", "like '2024-03-31'"},
    {"collection.fields.a={'generator':'compose','parts':['a']}", "collection.fields.a.parts[0]",
     "name its parts"},
    {"collection.zones=[{'name':'a','min':{'user':0},'max':{'user':50}}]", "collection.zones",
     "list one in cluster.shards"},
    {"collection.zones=[{'name':'a','min':{'user':0},'max':{'user':50}}];collection.zones.1={'name'"
     ":'b','min':{'user':49},'max':{'user':60}}",
     "collection.zones", "overlap"},
    {"collection.zones=[{'name':'a','min':{'user':0},'max':{'user':50}}];collection.zones.0.max."
     "user=0",
     "collection.zones[0].max", "above 'min'"},
    {"collection.zones=[{'name':'a','min':{'user':0},'max':{'user':50}}];collection.zones.0.max."
     "user='9'",
     "collection.zones[0].max.user", "write a number"},
    {"collection.zones=[{'name':'a','min':{'user':0},'max':{'user':50}}];cluster.shards=[{'zones':["
     "'a']},{}];phases.1={'do':'remove_shard','shard':'shard01'}",
     "phases[1].shard", "last shard of zone 'a'"},
    {"collection.chunks=[{'min':{'user':5},'shard':'shard01'}]", "collection.chunks[0].min",
     "$minKey"},
    {"balancer.policy=fod0", "balancer.policy", "did you mean 'fodo'?"},
    {"balancer.window=1s", "balancer.window", "no such parameter"},
    {"balancer.policy=none;balancer.windw=1s", "balancer.windw", "unknown key"},
    {"balancer={'policy':'./mine.so'}", "balancer.policy", "--allow-plugins"},
    {"balancer.active_hours={'start':'25:00','stop':'1:00'}", "balancer.active_hours.start",
     "'23:59'"},
    {"cluster.shards=[{'zones':['eu']},{'zones':['EU']}]", "cluster.shards[1].zones[0]",
     "spell them alike"},
    {"phases=[]", "phases", "give from 1"},
    {"phases.0.do=insrt", "phases[0].do", "did you mean 'insert'?"},
    {"phases.0.duration=1s", "phases[0].duration", "keep one"},
    {"phases.0={'do':'insert'}", "phases[0].documents", "say how many"},
    {"phases.0.match=['user']", "phases[0].match", "'insert' takes no 'match'"},
    {"phases.0.arrivals=poisson", "phases[0].arrivals", "add 'rate'"},
    {"phases.0.documents=1e12", "phases[0].documents", "at most 1e11"},
    {"phases.0.documents=1e11;phases.1={'do':'insert','documents':1}", "phases[1]", "insert fewer"},
    {"phases.0.documents=1e9;cluster.chunk_size=1KiB", "phases[0]", "raise cluster.chunk_size"},
    {"phases.0.documents=1e9;phases.0.rate=0.1", "phases[0]", "100 years"},
    {"phases.0.clients=1e6;phases.0.batch=1000", "phases[0].clients", "clients times batch"},
    {"phases.0={'do':'query','operations':1}", "phases[0].do", "put an insert phase first"},
    {"phases.1={'do':'query','duration':'30000d'}", "phases[1].duration", "shorten it"},
    {"phases.1={'do':'query','duration':'1s','warmup':'1s'}", "phases[1].warmup", "shorter"},
    {"phases.1={'do':'query','operations':1,'match':['User']}", "phases[1].match[0]",
     "did you mean 'user'?"},
    {"phases.1={'do':'query','operations':1,'sort':'x'}", "phases[1].sort", "collection.fields"},
    {"phases.1={'do':'query','operations':1,'pick':{'share':1}}", "phases[1].pick.share",
     "'uniform' takes no"},
    {"phases.1={'do':'mix','operations':1,'of':[{'do':'insert','documents':1}]}",
     "phases[1].of[0].documents", "use one of"},
    {"phases.1={'do':'mix','operations':1,'of':[]}", "phases[1].of", "'share' above 0"},
    {"phases.1={'do':'remove_shard','shard':'shard04'}", "phases[1].shard", "to 'shard03'"},
    {"cluster.shards=1;phases.1={'do':'remove_shard','shard':'shard01'}", "phases[1].shard",
     "add another first"},
    {"phases.1.do=shard_collection;phases.2.do=shard_collection", "phases[2].do", "keep one"},
    {"phases.1={'do':'split','at':{'user':5}};phases.2.do=shard_collection", "phases[1].do",
     "after the shard_collection"},
    {"phases.1={'do':'split','at':[{'day':5}]}", "phases[1].at[0]", "use one of: user"},
    {"phases.0.failures=[{'do':'stop_router','router':2}]", "phases[0].failures[0].router",
     "raise cluster.routers"},
    {"phases.0.failures=[{'do':'fail_over','shard':'shard01'}]", "phases[0].failures[0].do",
     "cluster.replicas"},
    {"expect=[{'path':'phases.0.seconds'}]", "expect[0]", "add a 'min'"},
    {"collections={}", "collection", "keep one of the two"},
    {"databases.shop.primary=shard01", "databases", "list it in 'collections'"},
    {"phases.0.collection=shop.orders", "phases[0].collection", "has no name"},
    {"phases.0.at=5s", "phases[0].at", "put a wait phase before"},
    {"collection.fields.day={'generator':'clock','history':'1d'}", "collection.fields.day.history",
     "set 'preloaded'"},
    {SHOP "collections={}", "collections", "from 1 to 10,000"},
    {SHOP "collections={'orders':{}}", "collections.orders", "database.collection"},
    {SHOP "collections.my shop.x={}", "collections.my shop.x", "without spaces"},
    {SHOP "collections.Shop.x={}", "collections.Shop.x", "spell them alike"},
    {SHOP "collections.shop.order.preloaded=1", "--set collections.shop.order.preloaded=1",
     "did you mean 'shop.orders'?"},
    {SHOP "collections.shop.plain.balance=false", "collections.shop.plain.balance",
     "add a 'shard_key'"},
    {SHOP "cluster.mongodb=5.0;collections.shop.orders.chunk_size=1MiB",
     "collections.shop.orders.chunk_size", "'6.0' or later"},
    {SHOP "collections.shop.plain.preloaded=1e11", "collections.shop.plain.preloaded",
     "insert fewer"},
    {SHOP "databases.shops.primary=shard01", "databases.shops", "did you mean 'shop'?"},
    {SHOP "databases.shop.primary=shard04", "databases.shop.primary", "'shard03'"},
    {SHOP "phases.0={'do':'insert','documents':1}", "phases[0].collection", "like 'shop.orders'"},
    {SHOP "phases.0={'do':'mix','operations':1,'of':[{'do':'query','collection':'orders'}]}",
     "phases[0].of[0].collection", "did you mean 'shop.orders'?"},
    {SHOP "phases.0={'do':'query','operations':1,'collection':'shop.plain'}", "phases[0].do",
     "set collections.shop.plain.preloaded"},
    {SHOP "phases.0={'do':'shard_collection','collection':'shop.plain'}", "phases[0].do",
     "give collections.shop.plain a 'shard_key'"},
    {SHOP "phases.0={'do':'reshard_collection','collection':'shop.plain','shard_key':{'_id':1}}",
     "phases[0].do", "move_collection"},
    {SHOP "phases.0={'do':'move_collection','collection':'shop.orders','to':'shard02'}",
     "phases[0].do", "use reshard_collection"},
    {SHOP "cluster.mongodb=7.0;phases.0=" MOVE_PLAIN, "phases[0].do", "'8.0' or later"},
    {SHOP "phases.0={'do':'remove_shard','shard':'shard02'};phases.1=" MOVE_PLAIN, "phases[1].to",
     "was removed"},
    {SHOP "phases.0={'do':'move_primary','database':'shp','to':'shard02'}", "phases[0].database",
     "did you mean 'shop'?"},
    {SHOP
     "phases.0={'do':'together','of':[" MOVE_PLAIN
     ",{'do':'reshard_collection','collection':'shop.orders','shard_key':{'_id':1},'at':'4min'}]}",
     "phases[0].of[1].do", "one collection at a time"},
    {"phases.1={'do':'together','of':[]}", "phases[1].of", "at least one"},
    {"phases.1={'do':'together','of':[5]}", "phases[1].of[0]", "write an object"},
    {"phases.1={'do':'together','of':[{'do':'together','of':[{'do':'settle'}]}]}",
     "phases[1].of[0].do", "into the outer one"},
    {"phases.1={'do':'together','of':[{'do':'settle','at':5}]}", "phases[1].of[0].at", "like"},
    {"phases.1={'do':'together','of':[{'do':'split','at':'5s'}]}", "phases[1].of[0].middle",
     "missing"},
    {"phases.1={'do':'together','of':[{'do':'add_shard','at':'5s'},{'do':'remove_shard','shard':'"
     "shard04'}]}",
     "phases[1].of[1].shard", "at this point"},
    {"phases.1={'do':'together','of':[{'do':'split','at':'9h','middle':{'day':{'$date':'2024-01-02'"
     "}}}," RESHARD "]}",
     "phases[1].of[0].do", "after the together"},
    {"cluster.mongodb=4.4;phases.1=" RESHARD, "phases[1].do", "'5.0' or later"},
    {"cluster.mongodb=7.0;phases.1=" RESHARD ";phases.2=" RESHARD, "phases[2].shard_key",
     "same key"},
    {"phases.1=" RESHARD ";phases.2={'do':'split','at':{'user':5}}", "phases[2].at",
     "use one of: day"},
    {"phases.1=" RESHARD ";phases.2.do=shard_collection", "phases[1].do",
     "after the shard_collection"},
    {"collection.unique=true;phases.1=" RESHARD, "phases[1].shard_key", "unique index on (user)"},
    {"cluster.mongodb=8.3;phases.1=" RESHARD
     ";phases.1.shard_key.day=hashed;phases.1.initial_chunks=9",
     "phases[1].initial_chunks", "one chunk on each shard"},
    {"cluster.shards=[{'zones':['a']}];collection.zones=[{'name':'a','min':{'user':0},'max':{'user'"
     ":50}}];phases.1=" RESHARD,
     "phases[1].zones", "[] to drop them"},
    {"cluster.mongodb=7.0;" TIME_SERIES "phases.1=" RESHARD, "phases[1].do",
     "reshard a time series"},
    {TIME_SERIES "phases.1={'do':'refine_shard_key','shard_key':{'user':1,'_id':1}}",
     "phases[1].shard_key", "only its meta field"},
    {"cluster.mongodb=4.2;phases.1={'do':'refine_shard_key','shard_key':{'user':1,'day':1}}",
     "phases[1].do", "'4.4' or later"},
    {"phases.1={'do':'refine_shard_key','shard_key':{'day':1,'user':1}}", "phases[1].shard_key",
     "start with the present key, {'user': 1}"},
    {"phases.1={'do':'refine_shard_key','shard_key':{'user':1}}", "phases[1].shard_key",
     "add at least one"},
    {"phases.1={'do':'query','operations':1,'read_preference':'secondary'}",
     "phases[1].read_preference", "cluster.replicas"},
    {"phases.0.fields={'usr':{'generator':'unique'}}", "phases[0].fields.usr",
     "did you mean 'user'?"},
    {"phases.0.fields={'user':{'generator':'unique','type':'string'}}",
     "phases[0].fields.user.type", "remove it"},
    {"phases.0.fields={'user':{'generator':'clock'}}", "phases[0].fields.user.generator",
     "use sequence"},
    {"phases.0.fields={'_id':{'generator':'unique'}}", "phases[0].fields._id", "name another"},
    {"collection.indexes=[{'key':{'user':1},'expireAfterSeconds':5}]",
     "collection.indexes[0].expireAfterSeconds", "'clock'"},
    {"collection.indexes=[{'key':{'day':1,'user':1},'expireAfterSeconds':5}]",
     "collection.indexes[0].expireAfterSeconds", "an index of its own"},
    {"collection.indexes=[{'day':1,'expireAfterSeconds':1}]",
     "collection.indexes[0].expireAfterSeconds", "in 'key'"},
    {"phases.1={'do':'delete_many'}", "phases[1].filter", "{} matches every document"},
    {DELETE "{'usr':5}", "phases[1].filter.usr", "did you mean 'user'?"},
    {DELETE "{'day':{'$lt':'2024-02-01'}}", "phases[1].filter.day.$lt", "like {'$date'"},
    {DELETE "{'user':{'$mod':[2,0]}}", "phases[1].filter.user.$mod", "use $eq"},
    {DELETE "{'$or':[{'user':1},{'$where':'1'}]}", "phases[1].filter.$or[1].$where", "use $eq"},
    {DELETE "{'$or':[]}", "phases[1].filter.$or", "a list of filters"},
    {DELETE "{'user':{'$in':5}}", "phases[1].filter.user.$in", "a list of values"},
    {"repeat=2", "repeat", "shardsim run"},
    {"phases.5.do=wait", "--set phases.5.do=wait", "numbered from 0"},
    {"seed", "--set seed", "PATH=VALUE"},
};

static char *requoted(const char *text)
{
    char *copy = memory_checked(strdup(text));
    for (char *quote = copy; (quote = strchr(quote, '\''));) {
        *quote = '"';
    }
    return copy;
}

static void mistakes_are_explained(void **state)
{
    (void)state;
    int unexplained = 0;
    for (const struct mistake *mistake = mistakes; mistake < mistakes + COUNT_OF(mistakes);
         mistake++) {
        char *settings = requoted(mistake->settings);
        char *cure = requoted(mistake->cure);
        struct loaded_scenario loaded;
        struct error error = {0};
        if (load_changed(settings, &loaded, &error) || error.kind != ERROR_INPUT ||
            strcmp(error.file, "small.json") != 0 || strcmp(error.path, mistake->path) != 0 ||
            !strstr(error.message, cure)) {
            print_error("%s\n  gave %s: %s: %s\n", settings, error.file, error.path, error.message);
            unexplained++;
        }
        loaded_scenario_finish(&loaded);
        free(settings);
        free(cure);
    }
    assert_int_equal(unexplained, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(mistakes_are_explained)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
