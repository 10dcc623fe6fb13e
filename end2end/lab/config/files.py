"""Checks the config that is not a pool's, each with its own tool."""

import json
import re

from lab.config.case import Case
from lab.harness import LabError, tools


def check(case: Case) -> None:
    for snippet in case.plan["snippets"]:
        form, language, code = snippet["id"], snippet["language"], snippet["code"]
        if language == "hcl":
            tofu = tools.conda("opentofu", "opentofu") / "tofu"
            case.run([tofu, "fmt", "-check", "-diff", case.write("main.tf", code)])
            case.report(form, "passes tofu fmt")
        elif language == "sh":
            case.run(["sh", "-n", case.write("snippet.sh", code)])
        elif language == "yaml":
            ruby = tools.program("ruby", "ruby")
            case.run([ruby, "-ryaml", "-e", "YAML.load_file(ARGV[0])", case.write("a.yml", code)])
        elif language == "sql":
            case.server.try_out(code)
        elif language == "jsonc":
            json.loads(code.partition("\n")[2])
    if case.has("prometheus-rules"):
        _prometheus(case)


def _prometheus(case: Case) -> None:
    promtool = tools.program("promtool", "prometheus")
    rules = case.code("prometheus-rules")
    queries = case.code("prometheus-queries").split("\n\n")[1:]
    records = [{"record": f"query_{index}", "expr": query} for index, query in enumerate(queries)]
    case.write("queries.yml", json.dumps({"groups": [{"name": "queries", "rules": records}]}))
    case.run([promtool, "check", "rules", case.write("rules.yml", rules), "queries.yml"])

    alerts = re.findall(r"alert: (\w+)", rules)
    if not alerts:
        raise LabError("the rules have no alert")
    tests = [_rule_test(case, rules, 0, troubled=False), _rule_test(case, rules, len(alerts))]
    tests += _timeout_tests(rules) if "PoolFailing" in alerts else []
    suite = case.write("tests.yml", json.dumps({"rule_files": ["rules.yml"], "tests": tests}))
    case.run([promtool, "test", "rules", suite])
    case.report("prometheus", f"{len(alerts)} alerts fire in trouble, and none on old totals")


def _rule_test(case: Case, rules: str, firing: int, troubled: bool = True) -> object:
    """An hour in which every series soars, or in which only the counters' totals are large."""
    cap = case.plan["recommended"]["settings"]["max_open"]

    def values(series: str) -> str:
        name = series.partition("{")[0]
        if troubled:
            return "1000000+1000000x60"
        if f"{series} != " in rules:
            return f"{cap}+0x60"
        return "1000000+0x60" if re.search(rf"(rate|increase)\({name}\b", rules) else "0+0x60"

    # A series with more labels also answers the selector that has fewer.
    selectors = sorted(re.findall(r"\w+\{job=[^}]*\}", rules), key=len)
    series = {selector.partition("{")[0]: selector for selector in selectors}.values()
    count = 'count(ALERTS{alertstate="firing"}) or vector(0)'
    return {
        "interval": "1m",
        "input_series": [{"series": each, "values": values(each)} for each in series],
        "promql_expr_test": [
            {"expr": count, "eval_time": "1h", "exp_samples": [{"labels": "{}", "value": firing}]}
        ],
    }


def _timeout_tests(rules: str) -> list[object]:
    """One timeout warns, even as its counter's first sample. Only a lasting share of them pages."""
    timeouts = re.findall(r"(\w+\{job=[^}]*\}) unless", rules)[0]
    acquires = re.findall(r"sum\(increase\((\w+\{job=[^}]*\})", rules)[0]

    def test(values: str, expected: dict[str, int]) -> object:
        ever = 'count(max_over_time(ALERTS{{alertname="{}",alertstate="firing"}}[1h])) or vector(0)'
        return {
            "interval": "1m",
            "input_series": [
                {"series": timeouts, "values": values},
                {"series": acquires, "values": "0+10x60"},
            ],
            "promql_expr_test": [
                {
                    "expr": ever.format(alert),
                    "eval_time": "1h",
                    "exp_samples": [{"labels": "{}", "value": fires}],
                }
                for alert, fires in expected.items()
            ],
        }

    return [
        test("_x20 1+0x40", {"PoolTimeouts": 1, "PoolFailing": 0}),
        test("0+0x20 1000+0x39", {"PoolTimeouts": 1, "PoolFailing": 0}),
        test("_x20 1+1x40", {"PoolTimeouts": 1, "PoolFailing": 1}),
    ]
