#define QUARTER_ROUND(a, b, c, d)                      \
    x[a] += x[b]; x[d] = rotate(x[d] ^ x[a], 16u);     \
    x[c] += x[d]; x[b] = rotate(x[b] ^ x[c], 12u);     \
    x[a] += x[b]; x[d] = rotate(x[d] ^ x[a], 8u);      \
    x[c] += x[d]; x[b] = rotate(x[b] ^ x[c], 7u);

kernel void chacha(global uint *restrict cipher, global const uint *restrict plain,
                   constant uint *state, uint blocks) {
    uint block = get_global_id(0), start[16], x[16];
    if (block >= blocks) return;
    for (int i = 0; i < 16; i++) x[i] = start[i] = i == 12 ? block : state[i];
    for (int turn = 0; turn < 10; turn++) {
        QUARTER_ROUND(0, 4, 8, 12) QUARTER_ROUND(1, 5, 9, 13)
        QUARTER_ROUND(2, 6, 10, 14) QUARTER_ROUND(3, 7, 11, 15)
        QUARTER_ROUND(0, 5, 10, 15) QUARTER_ROUND(1, 6, 11, 12)
        QUARTER_ROUND(2, 7, 8, 13) QUARTER_ROUND(3, 4, 9, 14)
    }
    for (int i = 0; i < 16; i++) cipher[block * 16 + i] = plain[block * 16 + i] ^ (x[i] + start[i]);
}
