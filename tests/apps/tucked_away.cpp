// A library that is on no search path.
extern "C" const char* tucked_away_greeting() { return "found"; }
