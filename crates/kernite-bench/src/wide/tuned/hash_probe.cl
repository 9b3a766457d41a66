kernel void hash_probe(global uint *restrict found, global const ulong *restrict keys,
                       global const ulong *restrict table, global const uint *restrict values,
                       uint len, uint slots) {
    uint i = get_global_id(0);
    if (i >= len) return;
    ulong key = keys[i], mixed = (key ^ (key >> 31)) * 0x9e3779b97f4a7c15UL;
    uint mask = slots - 1, slot = (uint)(mixed >> 32) & mask;
    while (table[slot] != key && table[slot] != 0) slot = (slot + 1) & mask;
    found[i] = table[slot] == key ? values[slot] : UINT_MAX;
}
