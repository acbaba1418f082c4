#include "models/balancers/registry.h"
#include "study/describe/describe.h"
#include "study/hardware.h"
#include "study/json/file.h"
#include "study/load/loader.h"
#include "study/load/quantity.h"

#include <string.h>

static json_t *section_schema(const struct section *section, json_t *definitions);

static json_t *of_type(const char *type)
{
    return json_pack("{ss}", "type", type);
}

static json_t *object_schema(const struct section *section, json_t *definitions)
{
    if (!section) {
        return of_type("object");
    }
    if (!json_object_get(definitions, section->name)) {
        json_object_set_new(definitions, section->name, json_true()); /* it may hold itself */
        json_object_set_new(definitions, section->name, section_schema(section, definitions));
    }
    return json_pack("{so}", "$ref", json_sprintf("#/$defs/%s", section->name));
}

static json_t *form_schema(enum param_form form, const struct section *section, json_t *definitions)
{
    switch (form) {
    case FORM_NUMBER:
        return of_type("number");
    case FORM_TEXT:
        return of_type("string");
    case FORM_OBJECT:
        return object_schema(section, definitions);
    case FORM_MAP:
        return json_pack("{ssso}", "type", "object", "additionalProperties",
                         object_schema(section, definitions));
    default:
        return json_pack("{ssso}", "type", "array", "items",
                         form == FORM_NAMES ? of_type("string")
                                            : object_schema(section, definitions));
    }
}

static json_t *forms_schema(const struct param *param, json_t *definitions)
{
    json_t *forms = json_array();
    for (unsigned form = 1; form <= param->forms; form *= 2) {
        if (param->forms & form) {
            json_array_append_new(forms, form_schema(form, param->section, definitions));
        }
    }
    json_t *schema = json_array_size(forms) == 1 ? json_incref(json_array_get(forms, 0))
                                                 : json_pack("{sO}", "anyOf", forms);
    json_decref(forms);
    return schema;
}

static json_t *choices_schema(const char *const *choices)
{
    json_t *names = json_array();
    for (; *choices; choices++) {
        json_t *typed = json_from_setting(*choices); /* a name such as "1" may lack its quotes */
        json_array_append_new(names, json_string(*choices));
        json_array_append(json_is_number(typed) ? names : NULL, typed);
        json_decref(typed);
    }
    return json_pack("{so}", "enum", names);
}

static json_t *type_schema(const struct param *param, json_t *definitions)
{
    switch (param->type) {
    case PARAM_COUNT:
    case PARAM_REAL:
        return json_pack("{ssso*so*}", "type", param->type == PARAM_COUNT ? "integer" : "number",
                         "minimum", json_from_setting(param->min), "maximum",
                         json_from_setting(param->max));
    case PARAM_BYTES:
    case PARAM_DURATION:
        return json_pack(
            "{ssss}", "type", "string", "pattern",
            quantity_pattern(param->type == PARAM_BYTES ? &quantity_bytes : &quantity_ns));
    case PARAM_FLAG:
        return of_type("boolean");
    case PARAM_TEXT:
        return of_type("string");
    case PARAM_CHOICE:
        return choices_schema(param->choices);
    default:
        return forms_schema(param, definitions);
    }
}

static json_t *param_schema(const struct param *param, json_t *definitions)
{
    json_t *schema = json_pack("{ss*so*}", "description", param->help, "default",
                               json_from_setting(param->preset));
    json_object_update_new(schema, type_schema(param, definitions));
    return schema;
}

/* `only` picks the rows: 0 for those that always apply, or the bit of one choice for its own. */
static void add_params(json_t *schema, const struct param *params, unsigned only,
                       json_t *definitions)
{
    params_preset(schema, "properties", json_object());
    for (const struct param *param = params; param->key; param++) {
        if (only ? param->only & only : !param->only) {
            params_preset(json_object_get(schema, "properties"), param->key,
                          param_schema(param, definitions));
            if (param->required) {
                params_preset(schema, "required", json_array());
                json_array_append_new(json_object_get(schema, "required"), json_string(param->key));
            }
        }
    }
}

static json_t *variant_schema(const struct param *params, unsigned choice, json_t *definitions)
{
    const char *name = params->choices[choice];
    json_t *condition = json_pack("{s{s{ss}}}", "properties", params->key, "const", name);
    if (!params->preset || strcmp(params->preset, name) != 0) {
        json_object_set_new(condition, "required", json_pack("[s]", params->key));
    }
    json_t *variant = json_pack("{sb}", "additionalProperties", false);
    add_params(variant, params, BIT(choice), definitions);
    for (const struct param *param = params; param->key; param++) {
        if (!param->only) {
            json_object_set_new(json_object_get(variant, "properties"), param->key, json_true());
        }
    }
    return json_pack("{soso}", "if", condition, "then", variant);
}

static json_t *policy_schema(const struct shardsim_policy *policy, json_t *definitions)
{
    struct arena arena = {0};
    json_t *variant = json_object();
    add_params(variant, policy_params(policy, &arena), 0, definitions);
    arena_finish(&arena);
    return json_pack("{s{s{s{ss}}s[s]}so}", "if", "properties", "policy", "const", policy->name,
                     "required", "policy", "then", variant);
}

/* It stays open to other keys, as a plugin or a sweep over policies brings its own. */
static void add_policies(json_t *schema, json_t *definitions)
{
    json_t *variants = json_array();
    json_t *names = json_array();
    for (const struct shardsim_policy *const *policy = builtin_policies; *policy; policy++) {
        json_array_append_new(variants, policy_schema(*policy, definitions));
        json_array_append_new(names, json_string((*policy)->name));
    }
    json_object_set_new(json_object_get(json_object_get(schema, "properties"), "policy"), "anyOf",
                        json_pack("[{so}{ss}]", "enum", names, "pattern", "[./]"));
    json_object_set_new(schema, "allOf", variants);
}

static json_t *section_schema(const struct section *section, json_t *definitions)
{
    const struct param *params = section->params;
    json_t *schema = json_pack("{ssss}", "description", section->help, "type", "object");
    if (section == &hardware_section) {
        add_params(schema, profile_params, 0, definitions);
    }
    add_params(schema, params, 0, definitions);
    if (section == &balancer_section) {
        add_policies(schema, definitions);
    } else if (params->type == PARAM_CHOICE) {
        json_t *variants = json_array();
        for (unsigned choice = 0; params->choices[choice]; choice++) {
            json_array_append_new(variants, variant_schema(params, choice, definitions));
        }
        json_object_set_new(schema, "allOf", variants);
    } else {
        json_object_set_new(schema, "additionalProperties", json_false());
    }
    return schema;
}

json_t *describe_schema(void)
{
    json_t *definitions = json_object();
    json_t *schema = json_pack("{ssss}", "$schema", "https://json-schema.org/draft/2020-12/schema",
                               "title", "shardsim scenario");
    json_object_update_new(schema, section_schema(&scenario_section, definitions));
    json_object_set_new(schema, "$defs", definitions);
    return schema;
}
