kernel void sharpen(global uchar4 *restrict sharp, global const uchar4 *restrict image,
                    constant float *weights, int width, int height) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height) return;
    float3 sum = 0.0f;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++) {
            int column = clamp(x + dx, 0, width - 1), row = clamp(y + dy, 0, height - 1);
            uchar4 pixel = image[row * width + column];
            sum += weights[(dy + 1) * 3 + dx + 1] * convert_float3(pixel.xyz);
        }
    sharp[y * width + x] = (uchar4)(convert_uchar3_sat(sum), image[y * width + x].w);
}
