// Steps that make and use programs and render targets. Each is made at its first use, and is known by its number.
//
//   program N, separate-program N   a program whose source has N in it; the same in a program pipeline
//   colour-target N, depth-target N   a framebuffer with a texture of N x N
//   retarget N                      gives the bound framebuffer another colour texture, of N x N
#include <map>
#include <string>
#include <vector>

#include "render.h"

namespace {

GLuint current_program = 0;
GLuint current_target = 0;

/// As in on_mesa.cpp, a draw's number is the length of the loop.
std::string source_of(GLenum stage, long number) {
  const std::string start = "#version 310 es\nprecision highp float;\n";
  if (stage == GL_VERTEX_SHADER) {
    return start + R"(flat out int turns; void main() { turns = gl_VertexID / 3; int corner = gl_VertexID % 3;
        gl_Position = vec4(corner == 1 ? 3.0 : -1.0, corner == 2 ? 3.0 : -1.0, 0.0, 1.0); })";
  }
  return start + "flat in int turns; out vec4 colour; void main() { float x = " + std::to_string(number) + R"(.0;
      for (int i = 0; i < turns; ++i) x = sin(x) + gl_FragCoord.y; // private words
      colour = vec4(fract(x), 0.5, 0.25, 0.5); })";
}

void use_program(long number) {
  static std::map<long, GLuint> programs;
  GLuint& program = programs[number];
  if (program == 0 && number != 0) {
    program = glCreateProgram();
    for (const GLenum stage : {GL_VERTEX_SHADER, GL_FRAGMENT_SHADER}) {
      const std::string source = source_of(stage, number);
      const char* text = source.c_str();
      const GLuint shader = glCreateShader(stage);
      glShaderSource(shader, 1, &text, nullptr);
      glCompileShader(shader);
      glAttachShader(program, shader);
      glDeleteShader(shader);
    }
    glLinkProgram(program);
  }
  glUseProgram(current_program = program);
}

void use_separate_program(long number) {
  const std::string source = source_of(GL_FRAGMENT_SHADER, number);
  const char* text = source.c_str();
  current_program = glCreateShaderProgramv(GL_FRAGMENT_SHADER, 1, &text);
  glUseProgram(0);
  glBindProgramPipeline(1);
  glUseProgramStages(1, GL_FRAGMENT_SHADER_BIT, current_program);
}

void attach_texture(GLenum place, GLenum format, long side) {
  GLuint texture = 0;
  glGenTextures(1, &texture);
  glBindTexture(GL_TEXTURE_2D, texture);
  glTexStorage2D(GL_TEXTURE_2D, 1, format, static_cast<GLsizei>(side), static_cast<GLsizei>(side));
  glFramebufferTexture2D(GL_FRAMEBUFFER, place, GL_TEXTURE_2D, texture, 0);
}

void use_target(GLenum place, GLenum format, long side) {
  static std::map<std::pair<GLenum, long>, GLuint> framebuffers;
  GLuint& framebuffer = framebuffers[{place, side}];
  const bool is_new = framebuffer == 0;
  if (is_new) glGenFramebuffers(1, &framebuffer);
  glBindFramebuffer(GL_FRAMEBUFFER, current_target = framebuffer);
  if (is_new) attach_texture(place, format, side);
  glViewport(0, 0, static_cast<GLsizei>(side), static_cast<GLsizei>(side));
}

void update_texture(long side) {
  const std::vector<char> pixels(side * side * 4);
  glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, static_cast<GLsizei>(side), static_cast<GLsizei>(side), GL_RGBA,
                  GL_UNSIGNED_BYTE, pixels.data());
}

}  // namespace

void add_object_steps(Steps& steps) {
  steps.with_number.insert({
      {"program", use_program},
      {"separate-program", use_separate_program},
      {"colour-target", [](long n) { use_target(GL_COLOR_ATTACHMENT0, GL_RGBA8, n); }},
      {"depth-target", [](long n) { use_target(GL_DEPTH_ATTACHMENT, GL_DEPTH_COMPONENT24, n); }},
      {"retarget", [](long n) { attach_texture(GL_COLOR_ATTACHMENT0, GL_RGBA16F, n); }},
      {"framebuffer", [](long n) { glBindFramebuffer(GL_FRAMEBUFFER, static_cast<GLuint>(n)); }},
      {"scissor",
       [](long n) { glEnable(GL_SCISSOR_TEST), glScissor(0, 0, static_cast<GLsizei>(n), static_cast<GLsizei>(n)); }},
      {"update-texture", update_texture},
      {"update-buffer", [](long n) { glBufferSubData(GL_ARRAY_BUFFER, 0, n, std::vector<char>(n).data()); }},
  });
  steps.with_text.insert({
      {"label-program", [](const std::string& text) { glObjectLabel(GL_PROGRAM, current_program, -1, text.c_str()); }},
      {"label-target",
       [](const std::string& text) { glObjectLabel(GL_FRAMEBUFFER, current_target, -1, text.c_str()); }},
  });
}
