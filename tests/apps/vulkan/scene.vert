#version 450
layout(location = 0) flat out int turns;

void main() {
  turns = gl_VertexIndex / 3;
  int corner = gl_VertexIndex % 3;
  gl_Position = vec4(corner == 1 ? 3.0 : -1.0, corner == 2 ? 3.0 : -1.0, 0.0, 1.0);
}
