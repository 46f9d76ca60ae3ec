// A Lua interpreter that has loaded handler.lua.
#include <stdlib.h>
#include <string.h>

#include <lauxlib.h>
#include <lualib.h>

#include "guest.h"

static const char script[] = {
#embed "handler.lua"
};

static char message[MESSAGE_SIZE];
static lua_State *lua;

void initialise(void) {
    static const luaL_Reg libraries[] = {
        {LUA_GNAME, luaopen_base},       {LUA_COLIBNAME, luaopen_coroutine},
        {LUA_TABLIBNAME, luaopen_table}, {LUA_STRLIBNAME, luaopen_string},
        {LUA_MATHLIBNAME, luaopen_math}, {LUA_UTF8LIBNAME, luaopen_utf8},
    };
    lua = luaL_newstate();
    if (!lua)
        abort();
    for (size_t i = 0; i < sizeof libraries / sizeof *libraries; i++)
        luaL_requiref(lua, libraries[i].name, libraries[i].func, 1);
    if (luaL_loadbuffer(lua, script, sizeof script, "handler") || lua_pcall(lua, 0, 0, 0))
        abort();
    lua_settop(lua, 0);
    // Pointers and allocators differ, so otherwise one side might collect in a request and one not.
    lua_gc(lua, LUA_GCCOLLECT);
}

uint32_t buffer(void) {
    return (uintptr_t)message;
}

uint32_t work(uint32_t number) {
    lua_getglobal(lua, "work");
    lua_pushinteger(lua, number);
    if (lua_pcall(lua, 1, 1, 0))
        abort();
    uint32_t result = lua_tointeger(lua, -1);
    lua_pop(lua, 1);
    return result;
}

uint32_t handle(uint32_t size) {
    lua_getglobal(lua, "handle");
    lua_pushlstring(lua, message, size);
    if (lua_pcall(lua, 1, 1, 0))
        abort();
    size_t length;
    const char *response = lua_tolstring(lua, -1, &length);
    if (!response || length > sizeof message)
        abort();
    memcpy(message, response, length);
    lua_pop(lua, 1);
    return length;
}
