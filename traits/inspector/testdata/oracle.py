"""Runs cases through the installed ironic-inspector, without a server.

Each input line is {"rules": [...], "data": {...}, "node": {...}, "hooks": bool}.
Each output line has the indexes of the rules that matched, the node
afterwards, and "error": null or the stage that raised, with its exception.
"""
import copy
import functools
import json
import logging
import sys
import types
import warnings

import jsonpatch
import jsonpath_rw
import jsonschema
import ply.yacc
from ironic_inspector import conf, node_cache, rules
from ironic_inspector.plugins import capabilities, standard
from openstack.baremetal.v1.node import Node


class Recorder:
    """Stands in for the Ironic client, and applies each write to a dict."""

    def __init__(self, node):
        self.node = node

    def get_node(self, *_, **__):
        return Node(**copy.deepcopy(self.node))

    def patch_node(self, _uuid, patches, **_):
        self.node.update(jsonpatch.apply_patch(self.node, copy.deepcopy(patches)))
        return self.get_node()

    def add_node_trait(self, _uuid, name):
        self.node["traits"] = sorted({*self.node["traits"], name})

    def remove_node_trait(self, _uuid, name):
        self.node["traits"] = sorted({*self.node["traits"]} - {name})


def create(rule):
    """Is rules.create without its database, which would take most of the time."""
    conditions = [types.SimpleNamespace(field=field, op=op, multiple=multiple, invert=invert, params=params)
                  for field, op, multiple, invert, params in rules._validate_conditions(rule["conditions"])]
    actions = [types.SimpleNamespace(action=action, params=params)
               for action, params in rules._validate_actions(rule["actions"])]
    return rules.IntrospectionRule("rule", conditions, actions, None, rule.get("scope"))


def answer(case):
    data = case["data"]
    out = {"matched": [], "node": case["node"], "error": None}
    stage = "create"
    try:
        ironic = Recorder(out["node"])
        info = node_cache.NodeInfo(uuid="node", node=ironic.get_node(), ironic=ironic)
        created = [create(rule) for rule in case["rules"]]
        if case["hooks"]:
            stage = "derive"
            for hook in standard.RootDiskSelectionHook, standard.SchedulerHook, capabilities.CapabilitiesHook:
                hook().before_update(data, info)
        stage = "check"
        out["matched"] = [i for i, rule in enumerate(created)
                          if rule.check_scope(info) and rule.check_conditions(info, data)]
        stage = "act"
        rules.get_all = lambda: created
        rules.apply(info, data)
    except Exception as exc:  # whatever the inspector raises is the answer
        out["error"] = {"stage": stage, "message": f"{type(exc).__name__}: {exc}"}
    return out


def main():
    logging.disable(logging.CRITICAL)
    warnings.simplefilter("ignore")
    conf.CONF([], default_config_files=[], default_config_dirs=[])
    # These only spare work that would be repeated: building the path parser's
    # tables, and checking the inspector's own schemas.
    parser = ply.yacc.yacc(module=jsonpath_rw.parser.JsonPathParser(), start="jsonpath",
                           debug=False, write_tables=0, errorlog=logging.getLogger())
    ply.yacc.yacc = lambda **_: parser
    jsonpath_rw.parse = functools.cache(jsonpath_rw.parse)
    jsonschema.validate = lambda value, schema: jsonschema.Draft7Validator(schema).validate(value)
    for line in sys.stdin:
        print(json.dumps(answer(json.loads(line))))


main()
