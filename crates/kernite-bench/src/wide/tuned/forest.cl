typedef struct { int feature; float threshold; int left, right; } Node;

kernel void forest(global float *restrict scores, global const float *restrict samples,
                   global const Node *restrict nodes, global const int *restrict roots, int len,
                   int features, int trees) {
    int i = get_global_id(0);
    if (i >= len) return;
    global const float *sample = samples + i * features;
    float total = 0.0f;
    for (int tree = 0; tree < trees; tree++) {
        Node node = nodes[roots[tree]];
        while (node.left != 0)
            node = nodes[sample[node.feature] < node.threshold ? node.left : node.right];
        total += node.threshold;
    }
    scores[i] = total;
}
