kernel void range_count(global uint *restrict counts, global const float2 *restrict points,
                        global const float4 *restrict tree, int len, int nodes, float radius) {
    int i = get_global_id(0);
    if (i >= len) return;
    float2 point = points[i];
    int stack[24], depth = 1, count = 0;
    stack[0] = 1;
    while (depth > 0) {
        int node = stack[--depth];
        float4 bounds = tree[node];
        float2 d = fmax(fmax(bounds.lo - point, point - bounds.hi), 0.0f);
        if (d.x * d.x + d.y * d.y > radius * radius) continue;
        if (node >= nodes / 2) {
            count++;
        } else {
            stack[depth++] = 2 * node;
            stack[depth++] = 2 * node + 1;
        }
    }
    counts[i] = count;
}
