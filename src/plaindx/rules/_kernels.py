"""The depth-first search over antecedents. `layout` describes the arrays."""

from typing import Any

from numba import types

from plaindx.counting.jit import inlined, instruction, kernel, popcount


@instruction
def _reaches(_context: Any, _count: Any, _covered: Any, _top: Any, _bottom: Any) -> Any:
    """Whether count / covered >= top / bottom. It is exact: the cross products have 128 bits."""

    def build(_c: Any, builder: Any, _signature: Any, values: Any) -> Any:
        count, covered, top, bottom = (builder.zext(value, type(value.type)(128)) for value in values)
        return builder.icmp_unsigned(">=", builder.mul(count, bottom), builder.mul(covered, top))

    return types.boolean(types.int64, types.int64, types.int64, types.int64), build


@inlined
def _reduce(items: Any, item: int, stack: Any, depth: int, cells: Any, row: int) -> int:
    """Fill a row of cells for the patients of `stack[depth]` who have the item, and count them."""
    bits, starts, size = items.bits, items.starts, 0
    if len(starts) == 0:
        for word in range(bits.shape[1]):
            both = stack[depth, word] & bits[item, word]
            cells[row, word] = both
            size += popcount(both)
    for group in range(len(starts) - 1):
        count = 0
        for word in range(starts[group], starts[group + 1]):
            count += popcount(stack[depth, word] & bits[item, word])
        cells[row, group] = count
        size += count
    return size


@inlined
def _within(masks: Any, mask: int, cells: Any, row: int, grouped: bool) -> int:
    """How many of the patients in a row of `cells` lie within one of the `masks`."""
    count = 0
    if grouped:
        for cell in range(masks.shape[1]):
            count += types.int64(cells[row, cell] & masks[mask, cell])
    else:
        for cell in range(masks.shape[1]):
            count += popcount(cells[row, cell] & masks[mask, cell])
    return count


@inlined
def _narrow(bits: Any, item: int, stack: Any, depth: int) -> None:
    for word in range(bits.shape[1]):
        stack[depth + 1, word] = stack[depth, word] & bits[item, word]


@inlined
def _remainder(cells: Any, row: int, parent: int, siblings: int) -> int:
    """Fill a row of grouped cells by subtraction, for an item that holds all whom its `siblings` do not.

    The counts are the parent's less those of the siblings. Each depth has eight rows of `cells`, used in turn, so the
    siblings' rows come just before this one. Returns the number of patients.
    """
    size = 0
    for cell in range(cells.shape[1]):
        cells[row, cell] = cells[parent, cell]
    for back in range(1, siblings + 1):
        sibling = (row & ~7) + ((row - back) & 7)
        for cell in range(cells.shape[1]):
            cells[row, cell] -= cells[sibling, cell]
    for cell in range(cells.shape[1]):
        size += types.int64(cells[row, cell])
    return size


@inlined
def _count_singles(tree: Any, bars: Any, work: Any, node: Any, grouped: bool) -> tuple[int, bool]:
    """Count each consequent of one item for this antecedent, and queue those that are viable, as `walk` defines it.

    Returns how many were queued, and whether any has enough patients.
    """
    (row, size, complete), n_viable, frequent = node, 0, False
    for single in range(len(tree.block)):
        count, other = 0, tree.opposite[single]
        if not work.used[tree.block[single]]:
            count = size - work.counts[other] if other >= 0 else _within(tree.masks, single, work.cells, row, grouped)
        enough = count >= bars.patients[single]
        viable = enough & _reaches(count, complete, bars.confidence_top[single], bars.confidence_bottom[single])
        work.counts[single], work.viable[single], work.queue[n_viable] = count, viable, single
        n_viable, frequent = n_viable + viable, frequent | enough
    return n_viable, frequent


@inlined
def _emit(tree: Any, bars: Any, work: Any, node: Any, grouped: bool, queued: Any, found: Any) -> int:
    """Write the passing rules of one antecedent to `found`, and return how many of its rows are now filled.

    It tries the queued consequents, and queues their extensions by another viable item.
    """
    (row, size, complete), (tail, room, n_found), width, head = node, queued, len(work.path), 0
    while head < tail:
        rule = work.queue[head]
        head += 1
        count = work.counts[rule] if rule < len(tree.block) else _within(tree.masks, rule, work.cells, row, grouped)
        top, bottom = bars.confidence_top[rule], bars.confidence_bottom[rule]
        if count < bars.patients[rule] or not _reaches(count, complete, top, bottom):
            continue
        covered = size if complete == size else _within(tree.recorded, rule, work.cells, row, grouped)
        for place in range(width):
            found[n_found, place] = work.path[place]
        found[n_found, width], found[n_found, width + 1], found[n_found, width + 2] = rule, count, covered
        lifted = _reaches(count, covered, bars.lift_top[rule], bars.lift_bottom[rule])
        n_found += lifted & _reaches(count, covered, top, bottom)
        if tree.length[rule] < room:
            for child in range(tree.children[rule], tree.children[rule + 1]):
                work.queue[tail] = child
                tail += work.viable[tree.last[child]]
    return n_found


@kernel
def walk(items: Any, tree: Any, bars: Any, branch: Any, work: Any, found: Any) -> int:
    """Visit antecedents in dictionary order from `work.path`, and write a row of `found` for each rule that passes.

    A row is the antecedent's items, the consequent, count and covered. Returns how many were written. If `found`
    fills up, `work.path` is where to go on from. At the end of the branch, `work.path[branch.floor]` is -1.

    A consequent is viable, and is extended, while its count could reach the confidence among the `complete` patients,
    who have every outcome recorded. An antecedent is extended while it is frequent together with some consequent.
    """
    path, first, cells, grouped = work.path, work.first, work.cells, len(items.starts) > 0
    ring, depth, n_found, retracing = 8 if grouped else 1, 0, 0, True
    while n_found + len(tree.masks) <= len(found):
        item = path[depth]
        if retracing:
            first[depth], retracing = item, depth + 1 < len(path) and path[depth + 1] >= 0
        if item >= (branch.stop if depth == branch.floor else len(items.block)):
            path[depth] = -1
            if depth == branch.floor:
                break
            depth -= 1
            work.used[items.block[path[depth]]] = False
            path[depth] += 1
            continue

        row, siblings = depth * ring + (item & (ring - 1)), items.siblings[item]
        if siblings and depth and item - siblings >= first[depth]:
            size = _remainder(cells, row, (depth - 1) * ring + (path[depth - 1] & 7), siblings)
        else:
            size = _reduce(items, item, work.stack, depth, cells, row)
        work.used[items.block[item]], frequent = True, False
        if size >= branch.least and not retracing:
            complete = _within(tree.recorded, len(tree.masks), cells, row, grouped) if len(tree.recorded) else size
            node = row, size, complete
            n_viable, frequent = _count_singles(tree, bars, work, node, grouped)
            n_found = _emit(tree, bars, work, node, grouped, (n_viable, branch.max_items - depth - 1, n_found), found)

        if retracing or (frequent and depth + 1 < branch.max_depth):
            _narrow(items.bits, item, work.stack, depth)
            depth += 1
            if not retracing:
                path[depth] = first[depth] = items.after[item]
        else:
            work.used[items.block[item]] = False
            path[depth] += 1
    return n_found


@kernel
def unpack(found: Any, items: Any, consequents: Any, table: Any, start: int) -> None:
    """Copy rows that `walk` wrote into the arrays of a table of rules, from its row `start` on."""
    (sides, base_count, base_total), (left, right, counts) = consequents, table
    width = left.shape[1]
    for row in range(len(found)):
        rule, consequent = start + row, found[row, width]
        for place in range(width):
            left[rule, place] = items[found[row, place]]
        for place in range(right.shape[1]):
            right[rule, place] = sides[consequent, place] if place < sides.shape[1] else -1
        counts[0, rule], counts[1, rule] = found[row, width + 1], found[row, width + 2]
        counts[2, rule], counts[3, rule] = base_count[consequent], base_total[consequent]
