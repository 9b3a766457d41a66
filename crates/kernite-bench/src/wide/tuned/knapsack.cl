#define ROW 256

kernel void knapsack(global uint *restrict result, global const int *restrict weights,
                     global const uint *restrict prices, int goods) {
    local uint rows[2][ROW];
    int problem = get_group_id(0), capacity = get_local_id(0);
    rows[0][capacity] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int good = 0; good < goods; good++) {
        int weight = weights[problem * goods + good];
        uint price = prices[problem * goods + good], best = rows[good & 1][capacity];
        if (weight <= capacity) best = max(best, rows[good & 1][capacity - weight] + price);
        rows[(good + 1) & 1][capacity] = best;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (capacity == ROW - 1) result[problem] = rows[goods & 1][capacity];
}
