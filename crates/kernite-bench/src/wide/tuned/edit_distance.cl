#define LEN 32

kernel void edit_distance(global uint *restrict distances, global const uchar *restrict first,
                          global const uchar *restrict second) {
    local uint table[LEN + 1][LEN + 1];
    int pair = get_group_id(0), row = get_local_id(0);
    if (row == 0) table[0][0] = 0;
    table[0][row + 1] = table[row + 1][0] = row + 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    uchar a = first[pair * LEN + row];
    for (int wave = 0; wave < 2 * LEN - 1; wave++) {
        int column = wave - row;
        if (column >= 0 && column < LEN) {
            uint substitute = table[row][column] + (a != second[pair * LEN + column]);
            uint gap = min(table[row][column + 1], table[row + 1][column]) + 1;
            table[row + 1][column + 1] = min(substitute, gap);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (row == 0) distances[pair] = table[LEN][LEN];
}
