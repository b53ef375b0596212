#include "base/secrets.h"

#include <gtest/gtest.h>

#include "base/text.h"

namespace frametap {
namespace {

std::string shown(const std::string& line) { return shell_line(without_secrets(shell_words(line))); }

TEST(Secrets, AreTakenOutOfACommand) {
  for (const char* line : {
           "app --password=hunter2",
           "app '--password=hunter2 and & more hunter2'",
           "app --api-key hunter2 --fast",
           "app -accessToken hunter2",
           "env OMNI_PASS=hunter2 NGC_API_KEY=hunter2 AWS_SECRET_ACCESS_KEY=hunter2 MYSQL_PWD=hunter2 app",
           "app https://me:hunter2@host/a omniverse://me:hunter2@host",
           "app https://me:hun@ter2hunter2@host/a",
           "app https://hunter2hunter2hunter2@host/repository",
           "app 'https://host/a?token=hunter2&b=1' 'https://host/a?b=1&key=hunter2'",
           "app 'https://host/a?X-Amz-Signature=hunter2'",
           "kit --/exts/omni.client/auth/token=hunter2",
           "game +set rconpassword hunter2 +password hunter2 +quit",
           "sh -c 'game +set rconpassword hunter2 +password hunter2'",
           "gst-launch-1.0 rtspsrc user-pw=hunter2 'location=rtsp://host/?user=a&pwd=hunter2'",
           "app '--dsn=Server=a;Pwd=hunter2;' https://me:ab/hunter2@host",
           "curl -u me:hunter2 --user=me:hunter2 -H X-Api-Key:hunter2 --http-header-fields=Authorization:hunter2",
           R"(app "--config={'password':'hunter2'}" "--url=https://host/?password=a'hunter2")",
           "app --wandb-key hunter2hunter2hunter2 --key=hunter2hunter2hunter2 --pw hunter2 --jwt hunter2",
           "app --passcode=hunter2 --password1=hunter2 --secrets=hunter2 --password --hunter2",
           "env SSHPASS=hunter2 GITHUB_PAT=hunter2 TOKEN_PROD=hunter2 SECRET_KEY_BASE=hunter2 app",
           "app --env=DB_PASSWORD=hunter2",
           "app -H 'Authorization: Bearer hunter2'",
           R"(app '{"client_secret": "hunter2"}')",
           R"(sh -c 'TOKEN=hunter2 app --password "hunter2 hunter2" --secret hunter2; true')",
       }) {
    EXPECT_EQ(shown(line).find("hunter2"), std::string::npos) << shown(line);
    EXPECT_EQ(shown(shown(line)), shown(line));
    EXPECT_EQ(line_without_secrets(shell_line(shell_words(line))), shown(line));
  }
}

TEST(Secrets, LeaveTheRestOfTheCommand) {
  EXPECT_EQ(shown("app --api-key hunter2 --fast scene.usd"), "app --api-key REDACTED --fast scene.usd");
  EXPECT_EQ(without_secrets("https://me:hunter2@host/a?token=hunter2&b=1"),
            "https://me:REDACTED@host/a?token=REDACTED&b=1");
}

TEST(Secrets, AreNotSeenInOrdinarySettings) {
  for (const char* line : {
           "app --render-pass=shadow --depthPass early --pass 2 --passes=all --bypass=cache",
           "app --key-file id.pem --max-tokens 4096 --token-file=t.txt --key=space --hotkey F12",
           "env SORT_KEY=depth PWD=/a app --bloom-pass=high --max-token 4096 --tokenizer=bpe",
           "python -u main.py https://host:8080/a@b +set r_mode 3",
           "app --auth=none --no-password --verbose --author me",
           "app https://me@host:8080/a?b=1 me@host:path",
       }) {
    EXPECT_EQ(without_secrets(shell_words(line)), shell_words(line));
  }
}

}  // namespace
}  // namespace frametap
