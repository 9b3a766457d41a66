kernel void lower_bound(global uint *restrict places, global const uint *restrict keys,
                        global const uint *restrict table, uint len, uint entries) {
    uint i = get_global_id(0);
    if (i >= len) return;
    uint key = keys[i], low = 0, high = entries;
    while (low < high) {
        uint middle = (low + high) / 2;
        if (table[middle] < key) low = middle + 1;
        else high = middle;
    }
    places[i] = low;
}
