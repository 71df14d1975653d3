#include "platform/linux/gate/ipc_calls.hpp"

#include <sys/msg.h>
#include <sys/sem.h>
#include <sys/shm.h>

#include <algorithm>

#include "platform/linux/call/tree_lock.hpp"
#include "platform/posix/system_error.hpp"

namespace sbx::gated {
namespace {

using Thing = Claims::Thing;

int get(const Call& call, Thing thing, int flags) {
  if (thing == Thing::shared_memory) return ::shmget(call.integer(0), call.argument(1), flags);
  if (thing == Thing::semaphores) return ::semget(call.integer(0), call.integer(1), flags);
  return ::msgget(call.integer(0), flags);
}

int ask_status(Thing thing, int id) {
  shmid_ds memory{};
  semid_ds semaphores{};
  msqid_ds queue{};
  if (thing == Thing::shared_memory) return ::shmctl(id, IPC_STAT, &memory);
  return thing == Thing::semaphores ? ::semctl(id, 0, IPC_STAT, &semaphores) : ::msgctl(id, IPC_STAT, &queue);
}

void check_object(const Call& call, Thing thing, int id) {
  if (call.state().claims.has(thing, {static_cast<std::uint64_t>(id)})) return;
  check(ask_status(thing, id), "IPC_STAT");
  Call::refuse("System V object " + std::to_string(id), Reason::foreign_object, EACCES);
}

bool only_lists(Thing thing, int command) {
  const auto among = [&](std::initializer_list<int> commands) {
    return std::ranges::find(commands, command) != commands.end();
  };
  if (thing == Thing::shared_memory) return among({IPC_INFO, SHM_INFO, SHM_STAT, SHM_STAT_ANY});
  if (thing == Thing::semaphores) return among({IPC_INFO, SEM_INFO, SEM_STAT, SEM_STAT_ANY});
  return among({IPC_INFO, MSG_INFO, MSG_STAT, MSG_STAT_ANY});
}

}  // namespace

Reply get_ipc_object(Call& call, Thing thing) {
  const int flags = call.integer(thing == Thing::message_queue ? 1 : 2);
  // So that a sibling run never finds a new object before it is claimed.
  const TreeLock lock(call.state(), TreeLock::Mode::exclusive, TreeLock::kernel_objects);
  call.confirm();
  if (call.integer(0) == IPC_PRIVATE || (flags & IPC_CREAT) != 0) {
    const int id = get(call, thing, flags | IPC_EXCL);
    if (id >= 0) call.state().claims.add(thing, {static_cast<std::uint64_t>(id)});
    if (id >= 0 || errno != EEXIST || (flags & IPC_EXCL) != 0) return Reply::of(id);
  }
  const int id = check(get(call, thing, flags & ~IPC_CREAT), "get");
  check_object(call, thing, id);
  return Reply::value(id);
}

Reply use_ipc_object(Call& call, Thing thing) {
  check_object(call, thing, call.integer(0));
  return Reply::proceed();
}

Reply control_ipc_object(Call& call, Thing thing, unsigned command_index) {
  return only_lists(thing, call.integer(command_index)) ? Reply::proceed() : use_ipc_object(call, thing);
}

}  // namespace sbx::gated
