kernel void expand(global int *levels, global const int *restrict starts,
                   global const int *restrict targets, int nodes, int level) {
    int node = get_global_id(0);
    if (node >= nodes) return;
    if (node == 0 && level == 1) levels[0] = 1;
    if (levels[node] != level) return;
    for (int edge = starts[node], end = starts[node + 1]; edge < end; edge++) {
        int target = targets[edge];
        if (levels[target] == 0) levels[target] = level + 1;
    }
}
