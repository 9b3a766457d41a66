typedef struct { float position[3], velocity[3], radius; uint bounces; } Ball;

kernel void bounce(global Ball *restrict next, global const Ball *restrict balls, int len,
                   float dt) {
    int i = get_global_id(0);
    if (i >= len) return;
    Ball ball = balls[i];
    ball.velocity[2] -= 9.81f * dt;
    for (int axis = 0; axis < 3; axis++) {
        float unbounded = ball.position[axis] + ball.velocity[axis] * dt;
        ball.position[axis] = clamp(unbounded, ball.radius, 1.0f - ball.radius);
        if (ball.position[axis] != unbounded) {
            ball.velocity[axis] *= -0.9f;
            ball.bounces++;
        }
    }
    next[i] = ball;
}
