"""Makes a failing case smaller, by editing its tree of choices and replaying that."""

import collections
import itertools

from kernels import replay

# A node that has one of these keys can stand in for an ancestor that has it too.
RULE_KEYS = ("value", "action")


def walk(tree):
    """Yields the path and content of every entry, those nearest the root first."""
    queue = collections.deque([((), tree)])
    while queue:
        path, node = queue.popleft()
        yield path, node
        if isinstance(node, dict | list):
            entries = node.items() if isinstance(node, dict) else enumerate(node)
            queue += (((*path, key), child) for key, child in entries)


def replace(tree, path, new):
    if not path:
        return new
    copy = tree.copy()
    copy[path[0]] = replace(tree[path[0]], path[1:], new)
    return copy


def measure(tree):
    numbers = [node for _, node in walk(tree) if isinstance(node, int)]
    nodes = sum(isinstance(node, dict) for _, node in walk(tree))
    return nodes, sum(numbers)


def list_cuts(node):
    """Replacements that drop whole parts of a kernel."""
    if isinstance(node, list):
        yield from (node[:i] + node[i + 1 :] for i in reversed(range(len(node))))
    elif isinstance(node, dict):
        yield {}
        for key in set(RULE_KEYS) & node.keys():
            below = (
                each for _, each in walk(node) if isinstance(each, dict) and key in each
            )
            yield from itertools.islice(below, 1, 5)


def list_smaller_numbers(node):
    if isinstance(node, int):
        yield from sorted({0, node // 2, node - 1} & set(range(min(node, 1 << 16))))


def identify(case):
    return case.text, *((each.layout, each.data.tobytes()) for each in case.arguments)


def shrink(case, still_fails, attempts):
    """Calls `still_fails` on at most `attempts` cases, and gives the smallest that did."""
    seen = {hash(identify(case))}

    def try_entry(path, replacements):
        nonlocal attempts
        for replacement in replacements:
            candidate = replay(replace(case.choices, path, replacement))
            if measure(candidate.choices) >= measure(case.choices):
                continue
            identity = hash(identify(candidate))
            if identity in seen or not attempts:
                continue
            seen.add(identity)
            attempts -= 1
            if still_fails(candidate):
                return candidate
        return None

    while attempts:
        before = case
        for propose in (list_cuts, list_smaller_numbers):
            done = set()
            while attempts and (
                entry := next((e for e in walk(case.choices) if e[0] not in done), None)
            ):
                path, node = entry
                if smaller := try_entry(path, propose(node)):
                    case = smaller
                else:
                    done.add(path)
        if case is before:
            break
    return case
