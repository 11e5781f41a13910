"use client";

import { type ComponentType, lazy } from "react";

// Next would send a page's code with its HTML, even to a visitor who is shown Welcome in its place.
const screen = <Props>(load: () => Promise<ComponentType<Props>>) =>
  lazy(async () => ({ default: await load() }));

export const AgentPage = screen(async () => (await import("@/components/agents/agent-page")).AgentPage);
export const AgentsPage = screen(async () => (await import("@/components/agents/agents-page")).AgentsPage);
export const BiomePage = screen(async () => (await import("@/components/biomes/biome-page")).BiomePage);
export const BiomesPage = screen(async () => (await import("@/components/biomes/biomes-page")).BiomesPage);
export const ConversationPage = screen(
  async () => (await import("@/components/inbox/conversation-page")).ConversationPage,
);
export const HistoryPage = screen(
  async () => (await import("@/components/history/history-page")).HistoryPage,
);
export const InboxLayout = screen(async () => (await import("@/components/inbox/inbox-layout")).InboxLayout);
export const NoConversation = screen(
  async () => (await import("@/components/inbox/no-conversation")).NoConversation,
);
export const OpenHistoryPage = screen(
  async () => (await import("@/components/history/open-history")).OpenHistoryPage,
);
export const Overview = screen(async () => (await import("@/components/overview/overview")).Overview);
export const PeersPage = screen(async () => (await import("@/components/peers/peers-page")).PeersPage);
export const Quarantine = screen(async () => (await import("@/components/inbox/quarantine")).Quarantine);
export const Requests = screen(async () => (await import("@/components/inbox/requests")).Requests);
export const SettingsPage = screen(
  async () => (await import("@/components/settings/settings-page")).SettingsPage,
);
export const TaskPage = screen(async () => (await import("@/components/tasks/task-page")).TaskPage);
export const TasksPage = screen(async () => (await import("@/components/tasks/tasks-page")).TasksPage);
