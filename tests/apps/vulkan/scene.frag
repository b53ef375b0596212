#version 450
layout(location = 0) flat in int turns;
layout(location = 0) out vec4 colour;

void main() {
  float x = gl_FragCoord.x;
  for (int i = 0; i < turns; ++i) x = sin(x) + gl_FragCoord.y;
  colour = vec4(fract(x), 0.5, 0.25, 0.5);
}
