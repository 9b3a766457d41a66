kernel void turn(global uchar4 *restrict turned, global const uchar4 *restrict image, int width,
                 int height, float cosine, float sine) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height) return;
    float centre_x = width * 0.5f, centre_y = height * 0.5f, dx = x - centre_x, dy = y - centre_y;
    float u = centre_x + cosine * dx + sine * dy, v = centre_y - sine * dx + cosine * dy;
    uchar4 pixel = 0;
    if (u >= 0.0f && v >= 0.0f && u < width - 1 && v < height - 1) {
        int column = (int)u, row = (int)v, i = row * width + column;
        float s = u - column, t = v - row;
        float4 top = convert_float4(image[i]) * (1.0f - s) + convert_float4(image[i + 1]) * s;
        float4 bottom = convert_float4(image[i + width]) * (1.0f - s)
                      + convert_float4(image[i + width + 1]) * s;
        pixel = convert_uchar4_sat(top * (1.0f - t) + bottom * t + 0.5f);
    }
    turned[y * width + x] = pixel;
}
